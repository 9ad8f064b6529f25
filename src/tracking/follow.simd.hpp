// SPDX-License-Identifier: Apache-2.0
// Lucas-Kanade on one level, in the 16-bit fixed point of params.hpp.
#include "tracking/patch.hpp"

namespace cv::xflow::tracking {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void followTracks(const Mat& first, const Mat& second, int level, const Search& search, Track* tracks,
                  int count);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

class Follower
{
public:
    Follower(const Mat& from, const Mat& to, int levelIndex, const Search& rules)
        : first(from), second(to), level(levelIndex), search(rules), stride(rules.width + 3),
          length(stride * rules.height), half((rules.width - 1) * 0.5f, (rules.height - 1) * 0.5f),
          scratch((length + 3 * stride) / 2 + 2 * MAX_LANES, BUFFERS)
    {
        for (int y = 0; y < search.height; y++)
            std::fill_n(buffer(IN_WINDOW) + y * stride, search.width, short(-1));
    }

    //! Asks for the pixels that follow() will start with.
    void prefetchFor(const Track& track) const
    {
        prefetchWindow(first, cornerOf(track.fromX, track.fromY));
        prefetchWindow(second, cornerOf(track.toX, track.toY));
    }

    void follow(Track& track)
    {
        const bool isFound = takeWindow(cornerOf(track.fromX, track.fromY), track) &&
                             descend(cornerOf(track.toX, track.toY), track);
        if (level > 0)
            return;
        const Point2f corner = cornerOf(track.toX, track.toY);
        const bool wantsDifference = search.errorKind == MEAN_DIFFERENCE;
        track.isFound = isFound && (!wantsDifference || touchesImage(corner)) ? 1 : 0;
        if (track.isFound != 0 && wantsDifference)
            track.error = meanDifference(corner);
    }

private:
    enum Buffer
    {
        PATCH,
        SCHARR_X,
        SCHARR_Y,
        VALUES,
        GRADIENT_X,
        GRADIENT_Y,
        IN_WINDOW,
        BUFFERS
    };

    short* buffer(Buffer which) const { return reinterpret_cast<short*>(scratch[which]); }

    //! The top left pixel, on this level, of the window round a point of the frame.
    Point2f cornerOf(float x, float y) const { return Point2f(x, y) * (1.f / (1 << level)) - half; }

    bool touchesImage(Point2f corner) const
    {
        return corner.x >= -search.width && corner.x < first.cols && corner.y >= -search.height &&
               corner.y < first.rows;
    }

    void prefetchWindow(const Mat& image, Point2f corner) const
    {
        if (!touchesImage(corner))
            return;
        const Rect area = Rect(pixelOf(corner) - Point(1, 1), Size(stride, search.height + 3)) &
                          Rect(Point(), image.size());
        const size_t lastByte = area.width * image.elemSize() - 1;
        const uchar* row = image.ptr(area.y, area.x);
        for (int y = 0; y < area.height; y++, row += image.step[0])
        {
            prefetch(row);
            prefetch(row + lastByte);
        }
    }

    //! Scharr's gradients from this pixel of the first frame on. They are 0 outside the image.
    void findGradients(Point pixel) const
    {
        short *const patch = buffer(PATCH), *const scharrX = buffer(SCHARR_X),
                     *const scharrY = buffer(SCHARR_Y);
        copyPatch(first, Rect(pixel - Point(1, 1), Size(stride, search.height + 3)), patch);
        const int down = stride;
        const v_int16 three = vx_setall_s16(3), ten = vx_setall_s16(10);
        for (int i = 0, end = length + down; i < end; i += WORDS)
        {
            const auto at = [&](int x, int y) { return vx_load(patch + i + y * down + x); };
            const v_int16 falling = at(2, 2) - at(0, 0), rising = at(2, 0) - at(0, 2);
            v_store(scharrX + i, v_mul_wrap(falling + rising, three) + v_mul_wrap(at(2, 1) - at(0, 1), ten));
            v_store(scharrY + i, v_mul_wrap(falling - rising, three) + v_mul_wrap(at(1, 2) - at(1, 0), ten));
        }
        const Rect all(0, 0, search.width + 1, search.height + 1), inside = all & Rect(-pixel, first.size());
        for (int y = 0; inside != all && y < all.height; y++)
        {
            const bool isInside = y >= inside.y && y < inside.y + inside.height;
            for (short* row : {scharrX + y * down, scharrY + y * down})
            {
                std::fill(row, row + (isInside ? inside.x : all.width), short(0));
                std::fill(row + inside.x + inside.width, row + all.width, short(0));
            }
        }
    }

    //! Takes the first frame's window, and returns whether it has the texture to be followed.
    bool takeWindow(Point2f corner, Track& track)
    {
        if (!touchesImage(corner))
            return false;
        findGradients(pixelOf(corner));
        held = {INT_MIN, INT_MIN};
        const Interpolator interpolator(corner, stride);
        const short *pixels = buffer(PATCH) + stride + 1, *isInWindow = buffer(IN_WINDOW);
        const short *scharrX = buffer(SCHARR_X), *scharrY = buffer(SCHARR_Y);
        short *values = buffer(VALUES), *gradientX = buffer(GRADIENT_X), *gradientY = buffer(GRADIENT_Y);
        v_float32 sumXX = splat(0), sumXY = splat(0), sumYY = splat(0);
        for (int i = 0, end = length; i < end; i += WORDS)
        {
            const v_int16 gx = interpolator.read<0>(scharrX + i) & vx_load(isInWindow + i),
                          gy = interpolator.read<0>(scharrY + i) & vx_load(isInWindow + i);
            v_store(values + i, interpolator.read<VALUE_BITS>(pixels + i));
            v_store(gradientX + i, gx);
            v_store(gradientY + i, gy);
            addProducts(sumXX, gx, gx);
            addProducts(sumXY, gx, gy);
            addProducts(sumYY, gy, gy);
        }
        xx = v_reduce_sum(sumXX) * TENSOR_SCALE;
        xy = v_reduce_sum(sumXY) * TENSOR_SCALE;
        yy = v_reduce_sum(sumYY) * TENSOR_SCALE;
        const float eigenvalue =
            (xx + yy - std::sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2.f * search.width * search.height);
        if (level == 0 && search.errorKind == MIN_EIGENVALUE)
            track.error = eigenvalue;
        return eigenvalue >= search.minEigenvalue && crossed(xx, yy, xy, xy) >= FLT_EPSILON;
    }

    //! `a b - c d`, with each product rounded by itself. Fused, it would differ from OpenCV's.
    static float crossed(float a, float b, float c, float d)
    {
        const volatile float left = a * b, right = c * d;
        return left - right;
    }

    //! Calls `use(i, difference)` for each register of the second frame's window less the first's.
    template <typename Use>
    void compareAt(Point2f corner, const Use& use)
    {
        if (pixelOf(corner) != held)
        {
            held = pixelOf(corner);
            copyPatch(second, Rect(held, Size(stride, search.height + 1)), buffer(PATCH));
        }
        const Interpolator interpolator(corner, stride);
        const short *patch = buffer(PATCH), *values = buffer(VALUES);
        for (int i = 0, end = length; i < end; i += WORDS)
            use(i, interpolator.read<VALUE_BITS>(patch + i) - vx_load(values + i));
    }

    Point2f stepFrom(Point2f corner)
    {
        const short *gradientX = buffer(GRADIENT_X), *gradientY = buffer(GRADIENT_Y);
        v_float32 sumX = splat(0), sumY = splat(0);
        compareAt(corner, [&](int i, const v_int16& difference) {
            addProducts(sumX, difference, vx_load(gradientX + i));
            addProducts(sumY, difference, vx_load(gradientY + i));
        });
        const float x = v_reduce_sum(sumX) * TENSOR_SCALE, y = v_reduce_sum(sumY) * TENSOR_SCALE;
        return Point2f(crossed(xy, y, yy, x), crossed(xy, x, xx, y)) * (1 / crossed(xx, yy, xy, xy));
    }

    //! Takes Gauss-Newton steps. Returns false if the window has left the image.
    bool descend(Point2f corner, Track& track)
    {
        Point2f lastStep;
        for (int count = 0; count < search.maxSteps; count++)
        {
            if (!touchesImage(corner))
                return false;
            const Point2f step = stepFrom(corner);
            const bool isShort = step.dot(step) <= search.lastStepSquared;
            const bool swings = !isShort && count > 0 && std::abs(step.x + lastStep.x) < SWING &&
                                std::abs(step.y + lastStep.y) < SWING;
            corner += step;
            const Point2f centre = corner + half - (swings ? 0.5f * step : Point2f());
            track.toX = centre.x * (1 << level);
            track.toY = centre.y * (1 << level);
            if (isShort || swings)
                break;
            lastStep = step;
        }
        return true;
    }

    float meanDifference(Point2f corner)
    {
        v_float32 sum = splat(0);
        compareAt(corner, [&](int i, const v_int16& difference) {
            addProducts(sum, v_reinterpret_as_s16(v_abs(difference)), vx_load(buffer(IN_WINDOW) + i));
        });
        // IN_WINDOW has all its bits set, which is -1.
        return std::abs(v_reduce_sum(sum)) / ((1 << VALUE_BITS) * search.width * search.height);
    }

    const Mat &first, &second;
    const int level;
    const Search search;
    const int stride, length; //!< Of a row of the buffers, and of all the window's rows.
    const Point2f half;
    const ScratchRows scratch;
    Point held;                   //!< Where PATCH starts, once it is of the second frame.
    float xx = 0, xy = 0, yy = 0; //!< The sums of the gradients' products over the window.
};

} // namespace

void followTracks(const Mat& first, const Mat& second, int level, const Search& search, Track* tracks,
                  int count)
{
    Follower follower(first, second, level, search);
    for (int i = 0; i < count; i++)
    {
        if (i + 1 < count)
            follower.prefetchFor(tracks[i + 1]);
        follower.follow(tracks[i]);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::tracking
