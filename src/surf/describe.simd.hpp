// SPDX-License-Identifier: Apache-2.0
// Orientations and descriptors, one keypoint at a time and a register of samples at a time.
#include "cpu/simd.hpp"
#include "surf/params.hpp"

namespace cv::xflow::surf {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void describe(const Planes& integral, KeyPoint* keypoints, const int* indices, int count, bool upright,
              const Mat& descriptors);

#if !defined(CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY) && defined(OPENCV_ENABLE_NONFREE)
namespace {

constexpr int padded(int count)
{
    return (count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

inline float gaussian(float squaredDistance, float sigma)
{
    return std::exp(-squaredDistance / (2 * sigma * sigma));
}

class Describer
{
public:
    explicit Describer(const Planes& integral) : sums(integral.plane<const int>())
    {
        int count = 0;
        for (int y = -ORIENTATION_RADIUS; y <= ORIENTATION_RADIUS; y++)
        {
            for (int x = -ORIENTATION_RADIUS; x <= ORIENTATION_RADIUS; x++)
            {
                if (x * x + y * y >= ORIENTATION_RADIUS * ORIENTATION_RADIUS)
                    continue;
                discX[count] = x;
                discY[count] = y;
                discWeights[count++] = gaussian(x * x + y * y, ORIENTATION_SIGMA);
            }
        }
        for (int i = 0; i < 2 * WINDOWS; i++)
        {
            const int end = i / WINDOWS;
            edgeX[end][i % WINDOWS] = std::cos(i % WINDOWS * WINDOW_STEP + end * WINDOW);
            edgeY[end][i % WINDOWS] = std::sin(i % WINDOWS * WINDOW_STEP + end * WINDOW);
        }
        for (int i = 0; i < SAMPLES * SAMPLES; i++)
        {
            const int row = i / SAMPLES;
            gridX[i] = i % SAMPLES - 0.5f * (SAMPLES - 1);
            gridY[i] = row - 0.5f * (SAMPLES - 1);
        }
        for (int i = 0; i < CELLS * CELL_SIDE; i++)
        {
            const int cell = i / CELL_SIDE;
            const float inCell = i % CELL_SIDE - 0.5f * (CELL_SIDE - 1), ofCell = cell - 0.5f * (CELLS - 1);
            weights[cell][i % CELL_SIDE] =
                gaussian(inCell * inCell, SAMPLE_SIGMA) * gaussian(ofCell * ofCell, CELL_SIGMA);
        }
    }

    float orient(const KeyPoint& point) const
    {
        const float scale = point.size * SCALE_PER_SIZE;
        float dx[padded(DISC)], dy[padded(DISC)];
        haar<padded(DISC)>(point, discX, discY, scale, 0, 2 * scale, dx, dy);
        for (int i = 0; i < DISC; i += LANES)
        {
            v_store(dx + i, vx_load(dx + i) * vx_load(discWeights + i));
            v_store(dy + i, vx_load(dy + i) * vx_load(discWeights + i));
        }

        // A response is in a window if it turns past one edge and not the other, which needs no angles.
        float sumsX[padded(WINDOWS)], sumsY[padded(WINDOWS)];
        for (int window = 0; window < WINDOWS; window += LANES)
        {
            const v_float32 startX = vx_load(edgeX[0] + window), startY = vx_load(edgeY[0] + window);
            const v_float32 endX = vx_load(edgeX[1] + window), endY = vx_load(edgeY[1] + window);
            v_float32 sumX = splat(0), sumY = sumX;
            for (int i = 0; i < DISC; i++)
            {
                const v_float32 x = splat(dx[i]), y = splat(dy[i]),
                                isIn = (startX * y >= startY * x) & (endX * y < endY * x);
                sumX = sumX + (x & isIn);
                sumY = sumY + (y & isIn);
            }
            v_store(sumsX + window, sumX);
            v_store(sumsY + window, sumY);
        }
        const auto length = [&](int window) {
            return sumsX[window] * sumsX[window] + sumsY[window] * sumsY[window];
        };
        int best = 0;
        for (int window = 1; window < WINDOWS; window++)
            best = length(window) > length(best) ? window : best;
        return std::fmod(std::atan2(sumsY[best], sumsX[best]) * static_cast<float>(180 / CV_PI) + 360, 360.f);
    }

    //! SUMS is 4, or 8 for the extended descriptor.
    template <int SUMS>
    void describe(const KeyPoint& point, float* descriptor) const
    {
        const float scale = point.size * SCALE_PER_SIZE,
                    radians = point.angle * static_cast<float>(CV_PI / 180);
        const float c = std::cos(radians), s = std::sin(radians);
        const v_float32 cosine = splat(c), sine = splat(s), zero = splat(0);
        float along[SAMPLES * SAMPLES + MAX_LANES], across[SAMPLES * SAMPLES + MAX_LANES];
        haar<SAMPLES * SAMPLES>(point, gridX, gridY, scale * c, scale * s, scale, along, across);
        for (int i = 0; i < SAMPLES * SAMPLES; i += LANES)
        {
            const v_float32 x = vx_load(along + i), y = vx_load(across + i);
            v_store(along + i, v_fma(x, cosine, y * sine));
            v_store(across + i, y * cosine - x * sine);
        }
        v_store(along + SAMPLES * SAMPLES, zero);
        v_store(across + SAMPLES * SAMPLES, zero);

        float squares = 0;
        for (int cellRow = 0; cellRow < CELLS; cellRow++)
        {
            float columns[SUMS][padded(SAMPLES)];
            for (int x = 0; x < SAMPLES; x += LANES)
            {
                v_float32 totals[SUMS];
                for (v_float32& total : totals)
                    total = zero;
                for (int y = 0; y < CELL_SIDE; y++)
                {
                    const int at = (cellRow * CELL_STEP + y) * SAMPLES + x;
                    const v_float32 a = vx_load(along + at), b = vx_load(across + at),
                                    terms[] = {a, b, v_abs(a), v_abs(b)};
                    XFLOW_UNROLL
                    for (int i = 0; i < SUMS; i++)
                    {
                        const v_float32 other = i % 2 == 0 ? b : a;
                        const v_float32 term =
                            SUMS == 4 ? terms[i % 4] : terms[i % 4] & (i < 4 ? other >= zero : other < zero);
                        totals[i] = v_fma(term, splat(weights[cellRow][y]), totals[i]);
                    }
                }
                for (int i = 0; i < SUMS; i++)
                    v_store(columns[i] + x, totals[i]);
            }
            for (int i = 0; i < CELLS * SUMS; i++)
            {
                float sum = 0;
                for (int x = 0; x < CELL_SIDE; x++)
                    sum += weights[i / SUMS][x] * columns[i % SUMS][i / SUMS * CELL_STEP + x];
                descriptor[cellRow * CELLS * SUMS + i] = sum;
                squares += sum * sum;
            }
        }
        const v_float32 inverse = splat(squares > 0 ? 1 / std::sqrt(squares) : 0);
        for (int i = 0; i < CELLS * CELLS * SUMS; i += LANES)
            v_store(descriptor + i, vx_load(descriptor + i) * inverse);
    }

private:
    static constexpr int DISC = 109;

    /** Haar responses of half-width `reach` on a grid about a keypoint; 0 where they do not fit the image.

    A step along the grid's x moves by (stepX, stepY) in the image. */
    template <int COUNT>
    void haar(const KeyPoint& point, const float* xs, const float* ys, float stepX, float stepY, float reach,
              float* dx, float* dy) const
    {
        const int half = std::max(cvRound(reach), 1);
        // The whole part is added last, so that precision does not fall with the distance from the origin.
        const auto cornerOf = [](float position, const v_float32& offset) {
            return v_cvt_f32(v_floor(offset + splat(position - std::floor(position)))) +
                   splat(std::floor(position) + 1);
        };
        if (2 * half >= std::min(sums.cols, sums.rows))
        {
            std::fill_n(dx, COUNT, 0.f);
            std::fill_n(dy, COUNT, 0.f);
            return;
        }
        // The offset of each square's top left corner. One that does not fit reads the first that does.
        int starts[COUNT];
        for (int i = 0; i < COUNT; i += LANES)
        {
            const v_float32 u = vx_load(xs + i), v = vx_load(ys + i);
            const v_float32 x = cornerOf(point.pt.x, u * splat(stepX) - v * splat(stepY));
            const v_float32 y = cornerOf(point.pt.y, v_fma(u, splat(stepY), v * splat(stepX)));
            const v_float32 fits =
                (v_min(x, y) >= splat(half)) & (x < splat(sums.cols - half)) & (y < splat(sums.rows - half));
            v_store(dx + i, fits);
            v_store(starts + i,
                    v_round((y - splat(half)) & fits) * vx_setall_s32(static_cast<int>(sums.stride)) +
                        v_round((x - splat(half)) & fits));
        }
        int changes[4][COUNT];
        readSquares<COUNT>(starts, half, changes);
        for (int i = 0; i < COUNT; i += LANES)
        {
            const v_int32 diagonal = vx_load(changes[0] + i), antidiagonal = vx_load(changes[1] + i),
                          down = vx_load(changes[2] + i), across = vx_load(changes[3] + i);
            const v_float32 fits = vx_load(dx + i);
            v_store(dx + i, v_cvt_f32(diagonal + antidiagonal - (down + down)) & fits);
            v_store(dy + i, v_cvt_f32(diagonal - antidiagonal - (across + across)) & fits);
        }
    }

    //! The integral's change along each square's two diagonals and two middle lines. Plain loads, many in
    //! flight, beat the gather instructions.
    template <int COUNT>
    void readSquares(const int* starts, ptrdiff_t half, int changes[4][COUNT]) const
    {
        const auto* top = reinterpret_cast<const unsigned*>(sums.data);
        const unsigned *middle = top + half * sums.stride, *bottom = middle + half * sums.stride;
        const unsigned* const from[] = {top, top + 2 * half, top + half, middle};
        const unsigned* const to[] = {bottom + 2 * half, bottom, bottom + half, middle + 2 * half};
        for (int first = 0; first < COUNT; first += 4)
        {
            XFLOW_UNROLL
            for (int i = first; i < first + 4; i++)
            {
                const ptrdiff_t start = starts[i];
                XFLOW_UNROLL
                for (int line = 0; line < 4; line++)
                    changes[line][i] = static_cast<int>(to[line][start] - from[line][start]);
            }
        }
    }

    const Plane<const int> sums;
    float discX[padded(DISC)] = {}, discY[padded(DISC)] = {}, discWeights[padded(DISC)] = {};
    float edgeX[2][padded(WINDOWS)] = {}, edgeY[2][padded(WINDOWS)] = {};
    float gridX[SAMPLES * SAMPLES], gridY[SAMPLES * SAMPLES], weights[CELLS][CELL_SIDE];
};

} // namespace

void describe(const Planes& integral, KeyPoint* keypoints, const int* indices, int count, bool upright,
              const Mat& descriptors)
{
    const Describer describer(integral);
    const Plane<float> out(descriptors);
    for (const int* index = indices; index < indices + count; index++)
    {
        const int i = *index;
        keypoints[i].angle = upright ? UPRIGHT_ANGLE : describer.orient(keypoints[i]);
        if (out.cols == 64)
            describer.describe<4>(keypoints[i], out[i]);
        else if (out.cols == 128)
            describer.describe<8>(keypoints[i], out[i]);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::surf
