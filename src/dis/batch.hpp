// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_BATCH_HPP
#define OPENCV_XFLOW_DIS_BATCH_HPP

// The descent of the inverse search. Each patch's sums are taken in 16-bit SIMD; the decisions are then made
// for a batch of patches at once, one to a lane, so that nothing branches on image content.

#include "dis/patch.hpp"

namespace cv::xflow::dis {
namespace {

//! A patch of I0 and twice its gradient, in the order in which registers read them.
template <int CAPACITY>
struct alignas(64) PackedPatch
{
    short grey[CAPACITY], gx[CAPACITY], gy[CAPACITY];
};

//! Where row `y` of a strip is kept.
template <int SIZE>
inline int packedOffset(int strip, int y)
{
    if constexpr (RowsOf<SIZE>::ROWS == 2)
        return (y % (SIZE / 2) * 2 + y / (SIZE / 2)) * STRIP;
    return (strip * MAX_PATCH + y) * STRIP;
}

//! A vector for each lane, with its cost and the right-hand side of the step from it.
struct Trial
{
    v_float32 u, v, cost, pullX, pullY;

    void takeWhere(const v_float32& mask, const Trial& other)
    {
        u = v_select(mask, other.u, u);
        v = v_select(mask, other.v, v);
        cost = v_select(mask, other.cost, cost);
        pullX = v_select(mask, other.pullX, pullX);
        pullY = v_select(mask, other.pullY, pullY);
    }

    //! A patch that has left the frame stays there: whatever it could match inside would be wrong.
    void takeIfBetter(const Trial& other)
    {
        takeWhere((other.cost < cost) & (cost < splat(OUTSIDE_COST)), other);
    }
};

//! Up to LANES neighbouring patches of one row of the grid.
template <int SIZE>
class Batch
{
public:
    Batch(const Planes& first, const Planes& second, const SearchPass& searchPass)
        : I0(first.plane<const short>()), I1(second.plane<const short>()), pass(searchPass),
          stride(pass.originOf(1) - pass.originOf(0))
    {}

    //! Packs the patches and inverts their structure tensors.
    void load(int column, int row, int patchCount)
    {
        left = pass.originOf(column);
        top = pass.originOf(row);
        count = patchCount;
        for (int lane = 0; lane < count; lane++)
            pack(lane);

        v_float32 xx, yy, xy, unused;
        loadSums(tensors, xx, yy, xy, unused);
        loadSums(gradients, gradientX, gradientY, unused, unused);
        const float perPixel = 1.f / (size() * size());
        if (pass.removeMean)
        {
            const v_float32 lessMeanX = gradientX * splat(-perPixel),
                            lessMeanY = gradientY * splat(-perPixel);
            xx = v_fma(gradientX, lessMeanX, xx);
            yy = v_fma(gradientY, lessMeanY, yy);
            xy = v_fma(gradientX, lessMeanY, xy);
        }
        energy = (xx + yy) * splat(perPixel);
        const v_float32 imbalance = v_sqrt(squaredLength((xx - yy) * splat(0.5f), xy));
        weakest = v_fma(xx + yy, splat(0.5f), negated(imbalance)) * splat(perPixel);
        jumpPenalty =
            pass.penaliseJumps ? v_fma(xx + yy, splat(JUMP_PENALTY * perPixel), splat(JUMP_FLOOR)) : splat(0);
        const v_float32 damping = v_fma(xx + yy, splat(DAMPING), splat(1 + pass.damping * (size() * size())));
        xx = xx + damping;
        yy = yy + damping;
        const v_float32 inverse = splat(1) / v_max(v_fma(xx, yy, negated(xy * xy)), splat(1));
        stepXX = negated(yy * inverse);
        stepYY = negated(xx * inverse);
        stepXY = xy * inverse;
    }

    //! With IS_STILL, the vectors are zero, and nothing need be interpolated.
    template <bool IS_STILL = false>
    Trial evaluate(const v_float32& u, const v_float32& v)
    {
        int fixedX[LANES], fixedY[LANES];
        const v_int32 lefts = v_round(v_fma(laneIndices(), splat(stride), splat(left)));
        v_store(fixedX, toFixed(u) + v_shl<SUBPIXEL_BITS>(lefts));
        v_store(fixedY, toFixed(v) + vx_setall_s32(top << SUBPIXEL_BITS));

        Overlaps overlaps;
        const v_float32 area = splat(size() * size());
        v_store(overlaps.pixels, area);
        v_store(overlaps.gradientX, gradientX);
        v_store(overlaps.gradientY, gradientY);
        const unsigned innerCols = std::max(I1.cols - SIZE, 0), innerRows = std::max(I1.rows - SIZE, 0);
        for (int lane = 0; lane < count; lane++)
        {
            if (SIZE != ANY_SIZE && static_cast<unsigned>(fixedX[lane] >> SUBPIXEL_BITS) < innerCols &&
                static_cast<unsigned>(fixedY[lane] >> SUBPIXEL_BITS) < innerRows)
                compareWhole<IS_STILL>(lane, fixedX[lane], fixedY[lane]);
            else
                compareOverlap(lane, fixedX[lane], fixedY[lane], overlaps);
        }

        Trial trial = {u, v, u, u, u};
        v_float32 difference;
        loadSums(differences, trial.cost, difference, trial.pullX, trial.pullY);
        const v_float32 pixels = vx_load(overlaps.pixels), perPixel = splat(1) / v_max(pixels, splat(1));
        if (pass.removeMean)
        {
            const v_float32 lessMean = negated(difference * perPixel);
            trial.cost = v_max(v_fma(difference, lessMean, trial.cost), splat(0));
            trial.pullX = v_fma(vx_load(overlaps.gradientX), lessMean, trial.pullX);
            trial.pullY = v_fma(vx_load(overlaps.gradientY), lessMean, trial.pullY);
        }
        // The mean cost, times a penalty for the part that could not be compared.
        trial.cost =
            v_select(pixels > splat(0), trial.cost * perPixel * (area * perPixel), splat(OUTSIDE_COST));
        return trial;
    }

    v_float32 withJumpPenalty(const v_float32& cost, const v_float32& squaredJump) const
    {
        return v_fma(v_min(squaredJump * splat(1 / (FULL_JUMP * FULL_JUMP)), splat(1)), jumpPenalty, cost);
    }

    //! For comparing a patch's vector with its model's, either of which may rightly leave the frame.
    v_float32 fairCost(const Trial& trial) const
    {
        return v_select(trial.cost < splat(OUTSIDE_COST), trial.cost, energy * splat(LEAVING_SHARE));
    }

    void preferStill(Trial& best, bool isAtRest)
    {
        const Trial still = evaluate<true>(splat(0), splat(0));
        const v_float32 afterStep = costAfterStep(still);
        const v_float32 isAsGood = (squaredLength(best.u, best.v) > splat(1)) &
                                   (afterStep < v_fma(weakest, splat(STILL_SHARE), splat(-STILL_COST))) &
                                   (afterStep <= v_fma(weakest, splat(STILL_MARGIN), costAfterStep(best)));
        best.takeWhere((still.cost <= splat(isAtRest ? STILL_COST : -1)) | isAsGood, still);
    }

    void descendAndStore(Trial best, const Planes& patches, int column, int row)
    {
        const v_float32 startU = best.u, startV = best.v;
        v_float32 descending = laneIndices() < splat(count);
        for (int step = 1; step <= pass.steps && v_check_any(descending); step++)
        {
            const v_float32 u = v_fma(stepXX, best.pullX, v_fma(stepXY, best.pullY, best.u));
            const v_float32 v = v_fma(stepYY, best.pullY, v_fma(stepXY, best.pullX, best.v));
            // The last step is applied without measuring its cost, which saves a comparison of the patch.
            const Trial next = step < pass.steps ? evaluate(u, v) : Trial{u, v, best.cost, u, u};
            if (step < pass.steps)
                descending = descending & (next.cost < best.cost);
            best.takeWhere(descending, next);
        }
        const v_float32 strayed = squaredLength(best.u - startU, best.v - startV) > splat(size() * size());
        const v_float32 scale = splat(pass.isOversampled ? 0.5f : 1);
        v_store(patches.plane(0)[row] + column, v_select(strayed, startU, best.u) * scale);
        v_store(patches.plane(1)[row] + column, v_select(strayed, startV, best.v) * scale);
        v_store(patches.plane(2)[row] + column, best.cost);
    }

private:
    using Rows = RowsOf<SIZE>;
    using Vector = typename Rows::Vector;
    using Sums = typename Rows::Sums;

    //! A moved patch may hang over the edge of I1. These describe, for each patch, the part that is inside.
    struct Overlaps
    {
        float pixels[LANES], gradientX[LANES], gradientY[LANES];
    };

    int size() const { return SIZE == ANY_SIZE ? pass.grid.size : SIZE; }

    //! What a full Gauss-Newton step would leave.
    v_float32 costAfterStep(const Trial& trial) const
    {
        const v_float32 u = v_fma(stepXX, trial.pullX, stepXY * trial.pullY),
                        v = v_fma(stepYY, trial.pullY, stepXY * trial.pullX);
        return v_fma(v_fma(u, trial.pullX, v * trial.pullY), splat(1.f / (size() * size())), trial.cost);
    }

    static void loadSums(const int* sums, v_float32& a, v_float32& b, v_float32& c, v_float32& d)
    {
        v_int32 first, second, third, fourth;
        v_load_deinterleave(sums, first, second, third, fourth);
        a = v_cvt_f32(first);
        b = v_cvt_f32(second);
        c = v_cvt_f32(third);
        d = v_cvt_f32(fourth);
    }

    void pack(int lane)
    {
        auto& patch = packed[lane];
        Sums xx = Rows::zero(), yy = xx, xy = xx, sumX = xx, sumY = xx;
        for (int strip = 0; strip * STRIP < size(); strip++)
        {
            // The two halves of the Sobel filter, for three lines at a time.
            struct Line
            {
                Vector centre, change, smooth;
            };
            const short* pixels = I0[top - 1] + left + lane * stride + strip * STRIP;
            const auto nextLine = [&] {
                const Vector before = Rows::load(pixels - 1, I0.stride),
                             centre = Rows::load(pixels, I0.stride),
                             after = Rows::load(pixels + 1, I0.stride);
                pixels += I0.stride;
                return Line{centre, after - before, (before + after) + (centre + centre)};
            };
            Line above = nextLine(), middle = nextLine();
            for (int y = 0; y < size() / Rows::ROWS; y++)
            {
                const Line below = nextLine();
                Vector gx =
                    v_shr<2>((above.change + below.change) + (middle.change + middle.change) + Rows::all(2));
                Vector gy = v_shr<2>(below.smooth - above.smooth + Rows::all(2));
                if constexpr (SIZE != STRIP)
                {
                    gx = gx & columnMask<Rows>(0, size() - strip * STRIP);
                    gy = gy & columnMask<Rows>(0, size() - strip * STRIP);
                }
                const int offset = packedOffset<SIZE>(strip, y);
                v_store(patch.grey + offset, middle.centre);
                v_store(patch.gx + offset, gx);
                v_store(patch.gy + offset, gy);
                xx = v_dotprod(gx, gx, xx);
                yy = v_dotprod(gy, gy, yy);
                xy = v_dotprod(gx, gy, xy);
                sumX = v_dotprod(gx, Rows::all(1), sumX);
                sumY = v_dotprod(gy, Rows::all(1), sumY);
                above = middle;
                middle = below;
            }
        }
        v_store(tensors + 4 * lane, totals<Rows>(xx, yy, xy, xy));
        v_store(gradients + 4 * lane, totals<Rows>(sumX, sumY, sumX, sumY));
    }

    //! The usual case: a patch of one strip that lands inside I1.
    template <bool IS_STILL>
    void compareWhole(int lane, int fixedX, int fixedY)
    {
        const auto& patch = packed[lane];
        std::conditional_t<IS_STILL, StripReader<Rows>, StripSampler<Rows>> sampler(I1, fixedX, fixedY);
        Sums squares = Rows::zero(), pullX = squares, pullY = squares;
        Vector sum = Rows::all(0);
        for (int offset = 0; offset < SIZE * STRIP; offset += STRIP * Rows::ROWS)
        {
            Vector difference = sampler.nextRow() - Rows::loadPacked(patch.grey + offset);
            if constexpr (SIZE != STRIP)
                difference = difference & columnMask<Rows>(0, SIZE);
            sum = sum + difference;
            squares = v_dotprod(difference, difference, squares);
            pullX = v_dotprod(difference, Rows::loadPacked(patch.gx + offset), pullX);
            pullY = v_dotprod(difference, Rows::loadPacked(patch.gy + offset), pullY);
        }
        v_store(differences + 4 * lane, totals<Rows>(squares, v_dotprod(sum, Rows::all(1)), pullX, pullY));
    }

    void compareOverlap(int lane, int fixedX, int fixedY, Overlaps& overlaps)
    {
        const int half = 1 << (SUBPIXEL_BITS - 1);
        const int nearestX = (fixedX + half) >> SUBPIXEL_BITS, nearestY = (fixedY + half) >> SUBPIXEL_BITS;
        const int firstX = std::max(-nearestX, 0), endX = std::min(I1.cols - nearestX, size());
        const int firstY = std::max(-nearestY, 0), endY = std::min(I1.rows - nearestY, size());
        const int pixels = std::max(endX - firstX, 0) * std::max(endY - firstY, 0);
        const bool isOutside = 4 * pixels < std::min(size(), I1.cols) * std::min(size(), I1.rows);

        const auto& patch = packed[lane];
        v_int32x4 squares = v_setzero_s32(), sum = squares, pullX = squares, pullY = squares, sumX = squares,
                  sumY = squares;
        for (int strip = 0; !isOutside && strip * STRIP < endX; strip++)
        {
            const v_int16x8 inside = columnMask<OneRow>(firstX - strip * STRIP, endX - strip * STRIP);
            const v_int16x8 ones = inside & OneRow::all(1);
            StripSampler<OneRow> sampler(I1, fixedX + (strip * STRIP << SUBPIXEL_BITS),
                                         fixedY + (firstY << SUBPIXEL_BITS));
            for (int y = firstY; y < endY; y++)
            {
                const int offset = packedOffset<SIZE>(strip, y);
                const v_int16x8 difference = (sampler.nextRow() - v_load(patch.grey + offset)) & inside;
                const v_int16x8 gx = v_load(patch.gx + offset), gy = v_load(patch.gy + offset);
                squares = v_dotprod(difference, difference, squares);
                sum = v_dotprod(difference, ones, sum);
                pullX = v_dotprod(difference, gx, pullX);
                pullY = v_dotprod(difference, gy, pullY);
                sumX = v_dotprod(gx, ones, sumX);
                sumY = v_dotprod(gy, ones, sumY);
            }
        }
        v_store(differences + 4 * lane, totals<OneRow>(squares, sum, pullX, pullY));
        overlaps.pixels[lane] = isOutside ? 0.f : pixels;
        overlaps.gradientX[lane] = v_reduce_sum(sumX);
        overlaps.gradientY[lane] = v_reduce_sum(sumY);
    }

    const Plane<const short> I0, I1;
    const SearchPass pass;
    const int stride;
    int left = 0, top = 0, count = 0;
    PackedPatch<SIZE == ANY_SIZE ? MAX_PATCH * MAX_PATCH : SIZE * STRIP> packed[LANES];
    // Four sums for each lane.
    int tensors[4 * LANES] = {}, gradients[4 * LANES] = {}, differences[4 * LANES] = {};
    v_float32 gradientX, gradientY, jumpPenalty;
    v_float32 energy, weakest; //!< The mean squared gradient: in all, and along the direction that has least.
    v_float32 stepXX, stepYY, stepXY; //!< Minus the inverse of the structure tensor.
};

} // namespace
} // namespace cv::xflow::dis

#endif
