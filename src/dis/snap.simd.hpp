// SPDX-License-Identifier: Apache-2.0
// Edge snapping. The flow is shifted four ways, each version is warped and scored down a column, and a pixel
// takes the vector of the version that scores best around it.
#include "cpu/threads.hpp"
#include "dis/params.hpp"
#include "dis/warp.hpp"

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! Writes `tile` of `snapped`. The tile is a column of SNAP_TILE_WIDTH, or some rows of one.
void snap(const Planes& I0, const Planes& I1, const Planes& flow, int distance, const Planes& snapped,
          Rect tile);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

class Snapper
{
public:
    Snapper(const Planes& first, const Planes& second, const Planes& flow, int distance, Rect workArea)
        : I0(first.plane<const short>()), I1(second.plane<const short>()), u(flow.plane<const float>(0)),
          v(flow.plane<const float>(1)), shifts{{0, 0},
                                                {-distance, 0},
                                                {distance, 0},
                                                {0, -distance},
                                                {0, distance}},
          area(workArea), ring(area.width, 2 * 3 * VERSIONS + 1)
    {}

    void run(const Planes& snapped, Rect tile) const
    {
        const int end = area.y + area.height;
        for (int y = area.y; y < tile.y + tile.height + 2; y++)
        {
            for (int version = 0; version < VERSIONS; version++)
            {
                if (y < end)
                    warpRow(version, y);
                if (y > area.y && y <= end)
                    scoreRow(version, y - 1);
            }
            if (y - 2 >= tile.y)
                chooseRow(y - 2, snapped, tile);
        }
    }

private:
    static constexpr int VERSIONS = 5;

    int slotOf(int version, int y) const
    {
        return 3 * version + std::min(std::max(y, area.y), area.y + area.height - 1) % 3;
    }
    float* residuals(int version, int y) const { return ring[2 * slotOf(version, y)]; }
    //! Summed over three columns.
    float* costs(int version, int y) const { return ring[2 * slotOf(version, y) + 1]; }

    void padRow(float* row) const
    {
        row[-1] = row[0];
        row[area.width] = row[area.width - 1];
    }

    void warpRow(int version, int y) const
    {
        float* row = residuals(version, y);
        const Point from = Point(area.x, y) + shifts[version];
        const auto position = [&](int i) {
            return Positions((laneIndices() + splat(area.x + i)) + loadClamped(u, from.x + i, from.y),
                             splat(y) + loadClamped(v, from.x + i, from.y), I1);
        };
        sampleLevel<SNAP_TILE_WIDTH + 2 * MAX_LANES>(
            I1, area.width, position, [&](int i, const v_float32& warped) {
                v_store(row + i, warped - v_cvt_f32(vx_load_expand(I0[y] + area.x + i)));
            });
        padRow(row);
    }

    void scoreRow(int version, int y) const
    {
        const float* above = residuals(version, y - 1);
        const float* here = residuals(version, y);
        const float* below = residuals(version, y + 1);
        float* single = ring[2 * 3 * VERSIONS];
        float* sums = costs(version, y);
        const v_float32 limit = splat(SNAP_LIMIT);
        for (int i = 0; i < area.width; i += LANES)
        {
            const v_float32 slope = v_abs(vx_load(here + i + 1) - vx_load(here + i - 1)) +
                                    v_abs(vx_load(below + i) - vx_load(above + i));
            v_store(single + i, v_fma(v_min(slope, limit), splat(2), v_min(v_abs(vx_load(here + i)), limit)));
        }
        padRow(single);
        for (int i = 0; i < area.width; i += LANES)
            v_store(sums + i, (vx_load(single + i - 1) + vx_load(single + i)) + vx_load(single + i + 1));
    }

    void chooseRow(int y, const Planes& snapped, Rect tile) const
    {
        const float* rows[VERSIONS][3];
        for (int i = 0; i < 3 * VERSIONS; i++)
            rows[i / 3][i % 3] = costs(i / 3, y - 1 + i % 3);
        float* outU = snapped.plane(0)[y];
        float* outV = snapped.plane(1)[y];
        for (int x = tile.x; x < tile.x + tile.width; x += LANES)
        {
            const auto costOf = [&, i = x - area.x](int version) {
                return (vx_load(rows[version][0] + i) + vx_load(rows[version][1] + i)) +
                       vx_load(rows[version][2] + i);
            };
            v_float32 least = costOf(0) * splat(SNAP_MARGIN), bestU = vx_load(u[y] + x),
                      bestV = vx_load(v[y] + x);
            XFLOW_UNROLL
            for (int version = 1; version < VERSIONS; version++)
            {
                const v_float32 cost = costOf(version), isBetter = cost < least;
                const Point from = Point(x, y) + shifts[version];
                bestU = v_select(isBetter, loadClamped(u, from.x, from.y), bestU);
                bestV = v_select(isBetter, loadClamped(v, from.x, from.y), bestV);
                least = v_min(least, cost);
            }
            v_store(outU + x, bestU);
            v_store(outV + x, bestV);
        }
    }

    const Plane<const short> I0, I1;
    const Plane<const float> u, v;
    const Point shifts[VERSIONS];
    const Rect area;
    const ScratchRows ring;
};

} // namespace

void snap(const Planes& I0, const Planes& I1, const Planes& flow, int distance, const Planes& snapped,
          Rect tile)
{
    Snapper(I0, I1, flow, distance, withHalo(tile, 2, flow.size())).run(snapped, tile);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
