// SPDX-License-Identifier: Apache-2.0
// Far matching: each seed looks for the pixel of the other frame whose descriptor is most like its own. Each
// SIMD lane holds one seed's best match and its cost; only the descriptors are compared seed by seed.
#include "dis/seeds.hpp"
#include "dis/warp.hpp"

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! `rows` are rows of seeds: first the forward direction's, and then the backward one's.
void match(const Planes (&histograms)[2], const Planes& previous, const MatchPass& pass,
           const Planes& matches, Range rows);
void verifyMatches(const Planes (&histograms)[2], const Planes& matches, const MatchPass& pass, int direction,
                   const Planes& anchors, Range rows);
void keepAgreeing(const Planes& anchors, const Agreement& agreement, const Planes& kept, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! The cheapest end that each seed has tried. The earliest wins a tie.
struct Best
{
    v_int32 cost = whole(INT_MAX);
    Points end = {whole(0), whole(0)};

    //! Tries `endOf(i)`, cut short at the frame's edge. `costOf(i, end, distance)` may be INT_MAX, to refuse
    //! it.
    template <int COUNT, typename End, typename Cost>
    void tryEnds(const Seeds& seeds, const End& endOf, const Cost& costOf)
    {
        Points ends[COUNT];
        v_int32 distances[COUNT];
        seeds.measure([&](int i) { return ends[i] = seeds.keptInside(endOf(i)); }, distances);
        XFLOW_UNROLL
        for (int i = 0; i < COUNT; i++)
        {
            const v_int32 tried = costOf(i, ends[i], distances[i]), isBetter = tried < cost;
            end = {v_select(isBetter, ends[i].x, end.x), v_select(isBetter, ends[i].y, end.y)};
            cost = v_min(tried, cost);
        }
    }

    template <typename Cost>
    void tryAround(const Seeds& seeds, const Cost& costOf)
    {
        const Points centre = end;
        tryEnds<8>(
            seeds, [&](int i) { return centre.around(i + 1); }, costOf);
    }
};

//! One direction's half of a field of matches. Its edges are repeated.
class Matches
{
public:
    Matches(const Planes& both, int direction)
        : u(both.plane<const int>(0)), v(both.plane<const int>(1)), rows(u.rows / 2), top(direction * rows)
    {}

    //! The vectors of a register of seeds, from (x, y) to the right.
    Points run(int x, int y) const
    {
        const auto load = [](const int* values) { return vx_load(values); };
        y = top + std::min(std::max(y, 0), rows - 1);
        return {loadClamped(u[y], x, u.cols, load), loadClamped(v[y], x, u.cols, load)};
    }

    Points at(const Points& seeds) const
    {
        const v_int32 places = (v_min(v_max(seeds.y, whole(0)), whole(rows - 1)) + whole(top)) *
                                   whole(static_cast<int>(u.stride)) +
                               v_min(v_max(seeds.x, whole(0)), whole(u.cols - 1));
        return {v_lut(u.data, places), v_lut(v.data, places)};
    }

private:
    const Plane<const int> u, v;
    const int rows, top;
};

template <typename Cost>
void scan(const Seeds& seeds, const Cost& costOf, Best& best)
{
    for (int v = -SCAN_RADIUS; v <= SCAN_RADIUS; v += 2)
    {
        const auto endOf = [&](int i) { return seeds.at + Points{whole(2 * i - SCAN_RADIUS), whole(v)}; };
        if (v_check_any(seeds.keptInside(endOf(0)).y == endOf(0).y))
            best.tryEnds<SCAN_RADIUS + 1>(
                seeds, endOf, [&](int i, const Points& end, const v_int32& distance) {
                    return v_select(end.x == endOf(i).x, costOf(i, end, distance), whole(INT_MAX));
                });
    }
}

//! Where the vectors of the seeds round `first` end, and then random ones.
void findCandidates(const Seeds& seeds, const Matches& previous, const MatchPass& pass, Point first,
                    Points* ends)
{
    for (int i = 0; i < 9; i++)
    {
        const int distance = pass.neighbourDistance * (i < 5 ? 1 : 2);
        const int dx = AROUND_X[i] * distance, y = (first.y >> pass.previousShift) + AROUND_Y[i] * distance;
        Points vectors = previous.run((first.x >> pass.previousShift) + dx, y);
        if (pass.previousShift > 0)
        {
            const Points parents = vectors;
            v_int32 unused;
            v_zip(parents.x, parents.x, vectors.x, unused);
            v_zip(parents.y, parents.y, vectors.y, unused);
        }
        ends[i] =
            seeds.at + Points{vectors.x * whole(pass.previousScale), vectors.y * whole(pass.previousScale)};
    }
    for (int i = 0; i < RANDOM_MATCHES; i++)
    {
        const v_int32 bits = randomBits(first.x, first.y, pass.seed + i);
        const auto offset = [&](const v_int32& high) {
            return v_shr<15>(v_shr<16>(high) * whole(MATCH_RADIUS >> i) + whole(1 << 14));
        };
        ends[9 + i] = ends[0] + Points{offset(v_shl<16>(bits)), offset(bits)};
    }
}

//! Where a V through three costs has its tip, as an offset from the middle one.
inline v_float32 tipOffset(const v_int32& before, const v_int32& middle, const v_int32& after)
{
    return clampLanes(v_cvt_f32(before - after) /
                          v_cvt_f32(v_shl<1>(v_max(v_max(before, after) - middle, whole(1)))),
                      splat(-0.5f), splat(0.5f));
}

//! The least cost of any rival to the matches that end at `match`, or INT_MAX.
v_int32 rivalCost(const Seeds& seeds, const Matches& matches, Point first, const Points& match)
{
    v_int32 isOpen = whole(-1);
    const auto costOf = [&](int /*i*/, const Points& end, const v_int32& distance) {
        const v_int32 gap = v_max(magnitude(end.x - match.x), magnitude(end.y - match.y));
        return v_select((gap > whole(RIVAL_GAP)) & isOpen, distance, whole(INT_MAX));
    };
    Best rival;
    rival.tryEnds<9>(
        seeds,
        [&](int i) {
            const int spacing = RIVAL_SPACING * (i < 5 ? 1 : 3);
            return i == 0 ? seeds.at
                          : seeds.at +
                                matches.run(first.x + AROUND_X[i] * spacing, first.y + AROUND_Y[i] * spacing);
        },
        costOf);
    isOpen = rival.cost < whole(INT_MAX);
    if (v_check_any(isOpen))
        rival.tryAround(seeds, costOf);
    return rival.cost;
}

} // namespace

void match(const Planes (&histograms)[2], const Planes& previous, const MatchPass& pass,
           const Planes& matches, Range rows)
{
    const Plane<int> u = matches.plane<int>(0), v = matches.plane<int>(1);
    for (int y = rows.start; y < rows.end; y++)
    {
        const int direction = y / (u.rows / 2);
        for (Point first(0, y % (u.rows / 2)); first.x < u.cols; first.x += LANES)
        {
            const Seeds seeds(histograms, pass, direction, first);
            const auto costOf = [&](int /*i*/, const Points& end, const v_int32& distance) {
                const v_int32 length = magnitude(end.x - seeds.at.x) + magnitude(end.y - seeds.at.y);
                return distance + v_min(length * whole(LENGTH_COST), whole(MAX_LENGTH_COST));
            };
            Best best;
            if (previous.empty())
                scan(seeds, costOf, best);
            else
            {
                Points ends[9 + RANDOM_MATCHES];
                findCandidates(seeds, Matches(previous, direction), pass, first, ends);
                best.tryEnds<9 + RANDOM_MATCHES>(
                    seeds, [&](int i) { return ends[i]; }, costOf);
            }
            best.tryAround(seeds, costOf);
            v_store(u[y] + first.x, best.end.x - seeds.at.x);
            v_store(v[y] + first.x, best.end.y - seeds.at.y);
        }
    }
}

void verifyMatches(const Planes (&histograms)[2], const Planes& matches, const MatchPass& pass, int direction,
                   const Planes& anchors, Range rows)
{
    const Matches there(matches, direction), back(matches, 1 - direction);
    const auto cellOf = [&](const v_int32& pixel) {
        return v_trunc(v_cvt_f32(pixel) * splat(1.f / (1 << pass.cellShift)));
    };
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < anchors.size().width; x += LANES)
        {
            const Seeds seeds(histograms, pass, direction, Point(x, y));
            const Points vector = there.run(x, y), end = seeds.at + vector;
            // The last four are far enough off to cost what a match by chance does.
            v_int32 cost[13];
            seeds.measure(
                [&](int i) {
                    return seeds.keptInside(i < 9 ? end.around(i) : end.around(i - 4, CHANCE_DISTANCE));
                },
                cost);
            const v_int32 isInside =
                (v_min(end.x, end.y) > whole(0)) & (end.x < seeds.last.x) & (end.y < seeds.last.y);
            const v_int32 isSignificant =
                cost[0] * whole(400) <= (cost[9] + cost[10] + cost[11] + cost[12]) * whole(CHANCE_PERCENT);
            // A rival must be worse than a miss of half a pixel in both axes.
            const v_int32 isUnique = rivalCost(seeds, there, Point(x, y), end) >=
                                     v_shr<3>(v_shl<2>(cost[0]) + cost[5] + cost[6] + cost[7] + cost[8]);
            const v_int32 flattest = v_min(v_min(cost[1] + cost[2], cost[3] + cost[4]),
                                           v_min(cost[5] + cost[8], cost[6] + cost[7]));
            const Points miss = vector + back.at({cellOf(end.x), cellOf(end.y)});
            const v_float32 isTrusted =
                v_reinterpret_as_f32(isInside & isUnique & isSignificant &
                                     (flattest - v_shl<1>(cost[0]) >= whole(MIN_CURVATURE))) &
                (squaredLength(v_cvt_f32(miss.x), v_cvt_f32(miss.y)) <=
                 splat(MAX_ROUND_TRIP * MAX_ROUND_TRIP));
            const auto store = [&](AnchorPart part, const v_int32& component, const v_float32& tip) {
                const v_float32 exact = (v_cvt_f32(component) + tip) & v_reinterpret_as_f32(isUnique);
                v_store(anchors.plane(part)[y] + x,
                        (v_select(v_reinterpret_as_f32(isInside), exact, v_cvt_f32(component)) &
                         v_reinterpret_as_f32(isSignificant)) *
                            splat(1 << pass.level));
            };
            store(ANCHOR_U, vector.x, tipOffset(cost[1], cost[0], cost[2]));
            store(ANCHOR_V, vector.y, tipOffset(cost[3], cost[0], cost[4]));
            v_store(anchors.plane(ANCHOR_TRUST)[y] + x, splat(1) & isTrusted);
        }
    }
}

void keepAgreeing(const Planes& anchors, const Agreement& agreement, const Planes& kept, Range rows)
{
    const Plane<const float> u = anchors.plane<const float>(ANCHOR_U),
                             v = anchors.plane<const float>(ANCHOR_V),
                             trust = anchors.plane<const float>(ANCHOR_TRUST);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < u.cols; x += LANES)
        {
            const v_float32 ownU = vx_load(u[y] + x), ownV = vx_load(v[y] + x);
            v_float32 agreeing = splat(0);
            for (int i = 1; i < 9; i++)
            {
                const int atX = x + AROUND_X[i], atY = y + AROUND_Y[i];
                const v_float32 isLike =
                    squaredLength(loadClamped(u, atX, atY) - ownU, loadClamped(v, atX, atY) - ownV) <=
                    splat(agreement.tolerance * agreement.tolerance);
                agreeing = agreeing + (loadClamped(trust, atX, atY) & isLike & lanesInside(u, atX, atY));
            }
            v_store(kept.plane(ANCHOR_U)[y] + x, ownU);
            v_store(kept.plane(ANCHOR_V)[y] + x, ownV);
            v_store(kept.plane(ANCHOR_TRUST)[y] + x,
                    vx_load(trust[y] + x) & (agreeing >= splat(agreement.count)));
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
