// SPDX-License-Identifier: Apache-2.0
// The forward-backward check, and the weighted median in which trusted pixels of a like grey outvote the
// rest. A vote is one integer, the value above the weight, so that a network of minima and maxima sorts both.
#include "dis/params.hpp"
#include "dis/warp.hpp"

#include <cstring>

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void check(const Planes& flow, const Planes& opposite, const Planes& doubt, Range rows);
//! A weighted median. If `newDoubt` is given, it replaces only the vectors that failed the forward-backward
//! check.
void vote(const Planes& I0, const Planes& flow, const Planes& doubt, int spacing, const Planes& voted,
          const Planes* newDoubt, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

inline void storeDoubt(uchar* bytes, const v_int32& doubt)
{
    int lanes[LANES];
    v_store(lanes, doubt);
    for (int lane = 0; lane < LANES; lane++)
        bytes[lane] = static_cast<uchar>(lanes[lane]);
}

//! Plain loads beat the gather instructions of most processors.
inline v_float32 gather(const float* values, const int* indices)
{
    float lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = values[indices[lane]];
    return vx_load(lanes);
}

inline v_int32 loadWide(const uchar* values)
{
    // With SSE, OpenCV reads the bytes as one int, which has to be aligned.
    int words[LANES / 4];
    std::memcpy(words, values, sizeof(words));
    return v_reinterpret_as_s32(vx_load_expand_q(reinterpret_cast<const uchar*>(words)));
}
inline v_int32 loadWide(const short* values)
{
    return vx_load_expand(values);
}
inline v_float32 loadWide(const float* values)
{
    return vx_load(values);
}

//! A plane's values at the voters of one row's pixels.
template <typename T>
class Voters
{
public:
    Voters(const Plane<const T>& plane, int y, int voterSpacing) : cols(plane.cols), spacing(voterSpacing)
    {
        for (int i = 0; i < 5; i++)
            rows[i] = plane[std::min(std::max(y + (i - 2) * spacing, 0), plane.rows - 1)];
    }

    //! Voter 0 is the pixel itself.
    template <bool NEAR_EDGE>
    auto at(int x, int voter) const
    {
        static constexpr int ACROSS[VOTERS] = {0, -1, 0, 1, -1, 1, -1, 0, 1, -2, 0, 2, -2, 2, -2, 0, 2};
        static constexpr int DOWN[VOTERS] = {0, -1, -1, -1, 0, 0, 1, 1, 1, -2, -2, -2, 0, 0, 2, 2, 2};
        const T* row = rows[DOWN[voter] + 2];
        x += ACROSS[voter] * spacing;
        return NEAR_EDGE ? loadClamped(row, x, cols, [](const T* values) { return loadWide(values); })
                         : loadWide(row + x);
    }

private:
    const T* rows[5];
    int cols, spacing;
};

//! Batcher's odd-even merge sort.
inline void sortVotes(v_int32 (&votes)[VOTERS])
{
    XFLOW_UNROLL
    for (int round = 0; round < 25; round++)
    {
        const int run = 1 << round / 5, gap = run >> round % 5;
        XFLOW_UNROLL
        for (int i = 0; i < VOTERS; i++)
        {
            if (gap > 0 && i + gap < VOTERS && (i ^ (i + gap)) < 2 * run &&
                (i & gap) == (gap == run ? 0 : gap))
            {
                const v_int32 least = v_min(votes[i], votes[i + gap]);
                votes[i + gap] = v_max(votes[i], votes[i + gap]);
                votes[i] = least;
            }
        }
    }
}

class Ballot
{
public:
    //! Returns the least doubt of any voter.
    template <bool NEAR_EDGE>
    v_int32 weigh(const Voters<short>& grey, const Voters<uchar>& doubt, int x)
    {
        const v_int32 own = grey.at<false>(x, 0);
        v_int32 least = vx_setall_s32(INT_MAX);
        XFLOW_UNROLL
        for (int i = 0; i < VOTERS; i++)
        {
            weights[i] =
                doubt.at<NEAR_EDGE>(x, i) + v_reinterpret_as_s32(v_abs(grey.at<NEAR_EDGE>(x, i) - own));
            least = v_min(least, weights[i]);
        }
        total = vx_setzero_s32();
        for (v_int32& weight : weights)
        {
            // Taking from a float's bits halves it once for each unit of the exponent, and linearly between.
            const v_int32 excess = v_min(weight - least, vx_setall_s32(8 * DOUBT_UNIT));
            weight = v_trunc(
                v_reinterpret_as_f32(v_reinterpret_as_s32(splat(255)) - v_shl<23 - DOUBT_BITS>(excess)));
            total = total + weight;
        }
        return least;
    }

    template <bool NEAR_EDGE>
    v_float32 median(const Voters<float>& component, int x) const
    {
        v_int32 votes[VOTERS];
        XFLOW_UNROLL
        for (int i = 0; i < VOTERS; i++)
        {
            const v_float32 value =
                clampLanes(component.at<NEAR_EDGE>(x, i), splat(1 - MAX_VECTOR), splat(MAX_VECTOR - 1));
            votes[i] = v_shl<8>(v_round(value * splat(1 << SUBPIXEL_BITS))) | weights[i];
        }
        sortVotes(votes);
        v_int32 winner = votes[0], missing = v_shr<1>(total + vx_setall_s32(1));
        XFLOW_UNROLL
        for (int i = 1; i < VOTERS; i++)
        {
            missing = missing - (votes[i - 1] & vx_setall_s32(255));
            winner = v_select(missing > vx_setzero_s32(), votes[i], winner);
        }
        return v_cvt_f32(v_shr<8>(winner)) * splat(1.f / (1 << SUBPIXEL_BITS));
    }

private:
    v_int32 weights[VOTERS], total;
};

struct VotingRow
{
    Voters<short> grey;
    Voters<uchar> doubt;
    Voters<float> flow[2];
    float* voted[2];
    uchar* newDoubt;

    template <bool NEAR_EDGE>
    void vote(int x) const
    {
        const v_int32 ownDoubt = doubt.at<false>(x, 0);
        const v_int32 isReplaced = ownDoubt > vx_setall_s32(newDoubt != nullptr ? DOUBT_UNIT : -1);
        v_float32 result[] = {flow[0].at<false>(x, 0), flow[1].at<false>(x, 0)};
        v_int32 least = ownDoubt;
        if (v_check_any(isReplaced))
        {
            Ballot ballot;
            least = ballot.weigh<NEAR_EDGE>(grey, doubt, x);
            for (int i = 0; i < 2; i++)
                result[i] = v_select(v_reinterpret_as_f32(isReplaced), ballot.median<NEAR_EDGE>(flow[i], x),
                                     result[i]);
        }
        for (int i = 0; i < 2; i++)
            v_store(voted[i] + x, result[i]);
        if (newDoubt != nullptr)
            storeDoubt(newDoubt + x,
                       v_select(isReplaced, v_min(ownDoubt, least + vx_setall_s32(REFILL_DOUBT)), ownDoubt));
    }
};

} // namespace

void check(const Planes& flow, const Planes& opposite, const Planes& doubt, Range rows)
{
    const Plane<const float> u = flow.plane<const float>(0), v = flow.plane<const float>(1);
    const Plane<const float> backU = opposite.plane<const float>(0), backV = opposite.plane<const float>(1);
    const Plane<uchar> out = doubt.plane<uchar>();
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < u.cols; x += LANES)
        {
            const v_float32 ownU = vx_load(u[y] + x), ownV = vx_load(v[y] + x);
            const Positions target((laneIndices() + splat(x)) + ownU, splat(y) + ownV, u);
            int indices[LANES];
            v_store(indices,
                    v_round(target.y) * vx_setall_s32(static_cast<int>(backU.stride)) + v_round(target.x));
            const v_float32 error =
                squaredLength(ownU + gather(backU.data, indices), ownV + gather(backV.data, indices));
            const v_float32 tolerance =
                v_fma(squaredLength(ownU, ownV), splat(RELATIVE_TOLERANCE), splat(TOLERANCE));
            const v_float32 measured = v_min(error / tolerance * splat(DOUBT_UNIT), splat(MAX_DOUBT));
            storeDoubt(out[y] + x, v_trunc(v_select(target.isInside, measured, splat(MAX_DOUBT))));
        }
    }
}

void vote(const Planes& I0, const Planes& flow, const Planes& doubt, int spacing, const Planes& voted,
          const Planes* newDoubt, Range rows)
{
    const int cols = flow.size().width;
    for (int y = rows.start; y < rows.end; y++)
    {
        const VotingRow row = {
            {I0.plane<const short>(), y, spacing},
            {doubt.plane<const uchar>(), y, spacing},
            {{flow.plane<const float>(0), y, spacing}, {flow.plane<const float>(1), y, spacing}},
            {voted.plane(0)[y], voted.plane(1)[y]},
            newDoubt != nullptr ? newDoubt->plane<uchar>()[y] : nullptr};
        for (int x = 0; x < cols; x += LANES)
            x<2 * spacing || x + LANES + 2 * spacing> cols ? row.vote<true>(x) : row.vote<false>(x);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
