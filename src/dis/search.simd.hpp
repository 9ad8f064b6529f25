// SPDX-License-Identifier: Apache-2.0
// The inverse search. Each patch's sums are taken in 16-bit SIMD; the decisions are then made for a batch of
// patches at once, one to a lane, so that nothing branches on image content.
#include "dis/patch.hpp"

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void searchFromCoarser(const Planes& I0, const Planes& I1, const Planes& coarser, const Mat& guess,
                       const SearchPass& pass, const Planes& patches, Range rows);
void searchFromNeighbours(const Planes& I0, const Planes& I1, const Planes& previous, const SearchPass& pass,
                          const Planes& patches, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! A patch of I0 and twice its gradient, in the order in which registers read them.
template <int CAPACITY>
struct alignas(64) PackedPatch
{
    short grey[CAPACITY], gx[CAPACITY], gy[CAPACITY];
};

//! All ones in the lanes from `first` to before `end`.
inline v_int16x8 columnMask(int first, int end)
{
    const v_int16x8 columns(0, 1, 2, 3, 4, 5, 6, 7);
    return (columns >= OneRow::all(first)) & (columns < OneRow::all(end));
}

//! Where row `y` of a strip is kept. Only 8x8 patches pair their rows.
template <bool IS_8X8>
inline int packedOffset(int strip, int y)
{
    if (IS_8X8 && WidestRows::ROWS == 2)
        return (y % 4 * 2 + y / 4) * STRIP;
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
};

//! Up to LANES neighbouring patches of one row of the grid.
template <bool IS_8X8>
class Batch
{
public:
    Batch(const Planes& first, const Planes& second, const SearchPass& searchPass)
        : I0(first.plane<const short>()), I1(second.plane<const short>()), pass(searchPass)
    {}

    //! Packs the patches and inverts their structure tensors.
    void load(int column, int row, int patchCount)
    {
        left = column * pass.grid.stride;
        top = row * pass.grid.stride;
        count = patchCount;
        for (int lane = 0; lane < count; lane++)
            pack(lane);

        v_float32 xx, yy, xy, unused;
        loadSums(tensors, xx, yy, xy, unused);
        loadSums(gradients, gradientX, gradientY, unused, unused);
        if (pass.removeMean)
        {
            const v_float32 perPixel = splat(1.f / (size() * size()));
            xx = xx - gradientX * gradientX * perPixel;
            yy = yy - gradientY * gradientY * perPixel;
            xy = xy - gradientX * gradientY * perPixel;
        }
        const v_float32 damping = v_fma(xx + yy, splat(DAMPING), splat(1));
        xx = xx + damping;
        yy = yy + damping;
        const v_float32 inverse = splat(1) / v_max(xx * yy - xy * xy, splat(1));
        inverseXX = yy * inverse;
        inverseYY = xx * inverse;
        inverseXY = xy * inverse;
    }

    Trial evaluate(const v_float32& u, const v_float32& v)
    {
        int fixedX[LANES], fixedY[LANES];
        const v_int32 lefts = v_round(v_fma(laneIndices(), splat(pass.grid.stride), splat(left)));
        v_store(fixedX, toFixed(u) + v_shl<SUBPIXEL_BITS>(lefts));
        v_store(fixedY, toFixed(v) + vx_setall_s32(top << SUBPIXEL_BITS));

        Overlaps overlaps;
        const v_float32 area = splat(size() * size());
        v_store(overlaps.pixels, area);
        v_store(overlaps.gradientX, gradientX);
        v_store(overlaps.gradientY, gradientY);
        const unsigned innerCols = std::max(I1.cols - STRIP, 0), innerRows = std::max(I1.rows - STRIP, 0);
        for (int lane = 0; lane < count; lane++)
        {
            if (IS_8X8 && static_cast<unsigned>(fixedX[lane] >> SUBPIXEL_BITS) < innerCols &&
                static_cast<unsigned>(fixedY[lane] >> SUBPIXEL_BITS) < innerRows)
                compareWhole(lane, fixedX[lane], fixedY[lane]);
            else
                compareOverlap(lane, fixedX[lane], fixedY[lane], overlaps);
        }

        Trial trial = {u, v, u, u, u};
        v_float32 difference;
        loadSums(differences, trial.cost, difference, trial.pullX, trial.pullY);
        const v_float32 pixels = vx_load(overlaps.pixels), perPixel = splat(1) / v_max(pixels, splat(1));
        if (pass.removeMean)
        {
            const v_float32 mean = difference * perPixel;
            trial.cost = v_max(trial.cost - difference * mean, splat(0));
            trial.pullX = trial.pullX - vx_load(overlaps.gradientX) * mean;
            trial.pullY = trial.pullY - vx_load(overlaps.gradientY) * mean;
        }
        // The mean cost, times a penalty for the part that could not be compared.
        trial.cost =
            v_select(pixels > splat(0), trial.cost * perPixel * (area * perPixel), splat(OUTSIDE_COST));
        return trial;
    }

    //! A patch that has left the frame stays there: whatever it could match inside would be wrong.
    void tryCandidate(Trial& best, const v_float32& u, const v_float32& v)
    {
        const Trial candidate = evaluate(u, v);
        best.takeWhere((candidate.cost < best.cost) & (best.cost < splat(OUTSIDE_COST)), candidate);
    }

    void descendAndStore(Trial best, const Planes& patches, int column, int row)
    {
        const v_float32 startU = best.u, startV = best.v;
        v_float32 descending = laneIndices() < splat(count);
        for (int step = 1; step <= pass.steps && v_check_any(descending); step++)
        {
            const v_float32 u = best.u - (inverseXX * best.pullX - inverseXY * best.pullY);
            const v_float32 v = best.v - (inverseYY * best.pullY - inverseXY * best.pullX);
            // The last step is taken on trust.
            const Trial next = step < pass.steps ? evaluate(u, v) : Trial{u, v, best.cost, u, u};
            if (step < pass.steps)
                descending = descending & (next.cost < best.cost);
            best.takeWhere(descending, next);
        }
        const v_float32 strayed = squaredLength(best.u - startU, best.v - startV) > splat(size() * size());
        v_store(patches.plane(0)[row] + column, v_select(strayed, startU, best.u));
        v_store(patches.plane(1)[row] + column, v_select(strayed, startV, best.v));
        v_store(patches.plane(2)[row] + column, best.cost);
    }

private:
    using Rows = std::conditional_t<IS_8X8, WidestRows, OneRow>;
    using Vector = typename Rows::Vector;
    using Sums = typename Rows::Sums;

    //! Of the part of each patch that lands inside I1.
    struct Overlaps
    {
        float pixels[LANES], gradientX[LANES], gradientY[LANES];
    };

    int size() const { return IS_8X8 ? STRIP : pass.grid.size; }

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
            const short* pixels = I0[top - 1] + left + lane * pass.grid.stride + strip * STRIP;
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
                if constexpr (!IS_8X8)
                {
                    gx = gx & columnMask(0, size() - strip * STRIP);
                    gy = gy & columnMask(0, size() - strip * STRIP);
                }
                const int offset = packedOffset<IS_8X8>(strip, y);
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

    //! The usual case: an 8x8 patch that lands inside I1.
    void compareWhole(int lane, int fixedX, int fixedY)
    {
        const auto& patch = packed[lane];
        StripSampler<Rows> sampler(I1, fixedX, fixedY);
        Sums squares = Rows::zero(), pullX = squares, pullY = squares;
        Vector sum = Rows::all(0);
        for (int offset = 0; offset < STRIP * STRIP; offset += STRIP * Rows::ROWS)
        {
            const Vector difference = sampler.nextRow() - Rows::loadPacked(patch.grey + offset);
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
            const v_int16x8 inside = columnMask(firstX - strip * STRIP, endX - strip * STRIP);
            const v_int16x8 ones = inside & OneRow::all(1);
            StripSampler<OneRow> sampler(I1, fixedX + (strip * STRIP << SUBPIXEL_BITS),
                                         fixedY + (firstY << SUBPIXEL_BITS));
            for (int y = firstY; y < endY; y++)
            {
                const int offset = packedOffset<IS_8X8>(strip, y);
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
    int left = 0, top = 0, count = 0;
    PackedPatch<IS_8X8 ? STRIP * STRIP : MAX_PATCH * MAX_PATCH> packed[LANES];
    // Four sums for each lane.
    int tensors[4 * LANES] = {}, gradients[4 * LANES] = {}, differences[4 * LANES] = {};
    v_float32 gradientX, gradientY, inverseXX, inverseYY, inverseXY;
};

//! Calls `start(batch, column, row)` for the best starting vectors of each batch, and descends from them.
template <bool IS_8X8, typename Start>
void searchRowsAs(const Planes& I0, const Planes& I1, const SearchPass& pass, const Planes& patches,
                  Range rows, const Start& start)
{
    Batch<IS_8X8> batch(I0, I1, pass);
    const int cols = patches.size().width;
    for (int row = rows.start; row < rows.end; row++)
    {
        for (int column = 0; column < cols; column += LANES)
        {
            batch.load(column, row, std::min(LANES, cols - column));
            batch.descendAndStore(start(batch, column, row), patches, column, row);
        }
    }
}

template <typename Start>
void searchRows(const Planes& I0, const Planes& I1, const SearchPass& pass, const Planes& patches, Range rows,
                const Start& start)
{
    if (pass.grid.size == STRIP)
        searchRowsAs<true>(I0, I1, pass, patches, rows, start);
    else
        searchRowsAs<false>(I0, I1, pass, patches, rows, start);
}

//! `row[index(lane)]` for each lane, with the index clamped to the row.
template <typename Index>
inline v_float32 pick(const Plane<const float>& plane, int row, const Index& index)
{
    const float* values = plane[std::min(std::max(row, 0), plane.rows - 1)];
    float lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = values[std::min(std::max(index(lane), 0), plane.cols - 1)];
    return vx_load(lanes);
}

} // namespace

void searchFromCoarser(const Planes& I0, const Planes& I1, const Planes& coarser, const Mat& guess,
                       const SearchPass& pass, const Planes& patches, Range rows)
{
    const auto centreOf = [&](int patch) { return patch * pass.grid.stride + pass.grid.size / 2; };
    const auto start = [&](auto& batch, int column, int row) {
        const auto fromCoarser = [&](int component) {
            if (coarser.empty())
                return splat(0);
            return splat(2) * pick(coarser.plane<const float>(component), centreOf(row) / 2,
                                   [&](int lane) { return centreOf(column + lane) / 2; });
        };
        Trial best = batch.evaluate(fromCoarser(0), fromCoarser(1));
        if (guess.empty())
            return best;

        const Plane<const float> vectors(guess);
        const float* line = vectors[std::min(centreOf(row) << pass.level, vectors.rows - 1)];
        float u[LANES], v[LANES];
        for (int lane = 0; lane < LANES; lane++)
        {
            const int x = std::min(centreOf(column + lane) << pass.level, vectors.cols - 1);
            u[lane] = line[2 * x];
            v[lane] = line[2 * x + 1];
        }
        const v_float32 isKnown =
            (v_abs(vx_load(u)) <= splat(MAX_VECTOR)) & (v_abs(vx_load(v)) <= splat(MAX_VECTOR));
        const v_float32 scale = splat(1.f / (1 << pass.level));
        batch.tryCandidate(best, v_select(isKnown, vx_load(u) * scale, best.u),
                           v_select(isKnown, vx_load(v) * scale, best.v));
        return best;
    };
    searchRows(I0, I1, pass, patches, rows, start);
}

void searchFromNeighbours(const Planes& I0, const Planes& I1, const Planes& previous, const SearchPass& pass,
                          const Planes& patches, Range rows)
{
    const Plane<const float> u = previous.plane<const float>(0), v = previous.plane<const float>(1);
    const auto start = [&](auto& batch, int column, int row) {
        const auto shifted = [&](const Plane<const float>& plane, int dx, int dy) {
            if (column + dx >= 0 && column + dx + LANES <= plane.cols)
                return vx_load(plane[std::min(std::max(row + dy, 0), plane.rows - 1)] + column + dx);
            return pick(plane, row + dy, [&](int lane) { return column + dx + lane; });
        };
        Trial best = batch.evaluate(shifted(u, 0, 0), shifted(v, 0, 0));
        for (int side = 0; pass.tryNeighbours && side < 4; side++)
        {
            const int distance = side % 2 == 0 ? -NEIGHBOUR_DISTANCE : NEIGHBOUR_DISTANCE;
            const int dx = side < 2 ? distance : 0, dy = side < 2 ? 0 : distance;
            batch.tryCandidate(best, shifted(u, dx, dy), shifted(v, dx, dy));
        }
        return best;
    };
    searchRows(I0, I1, pass, patches, rows, start);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
