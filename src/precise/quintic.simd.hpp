// SPDX-License-Identifier: Apache-2.0
// A frame as a quintic B-spline, which is read between its pixels with next to no bias.

#include "cpu/simd.hpp"
#include "precise/params.hpp"

namespace cv::xflow::precise {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void prefilter(const Mat& grey, const Planes& spline, Range rows);
//! `spline` has a border of at least 3.
void sample(const Planes& spline, const Mat& valid, const Mat& flow, const Planes& sampled, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

namespace {

constexpr int TAPS = 6;

template <typename T>
void filterDown(const Mat& grey, int y, float* line)
{
    const Plane<const T> pixels(grey);
    const T* rows[2 * FILTER_RADIUS + 1];
    for (int i = -FILTER_RADIUS; i <= FILTER_RADIUS; i++)
        rows[FILTER_RADIUS + i] = pixels[borderInterpolate(y + i, pixels.rows, BORDER_REFLECT_101)];
    for (int x = 0; x < pixels.cols; x += LANES)
    {
        const auto at = [&](int i) { return loadAsFloats(rows[FILTER_RADIUS + i] + x, pixels.cols - x); };
        v_float32 sum = at(0) * splat(SPLINE_FILTER.taps[0]);
        for (int i = 1; i <= FILTER_RADIUS; i++)
            sum = v_fma(at(-i) + at(i), splat(SPLINE_FILTER.taps[i]), sum);
        v_store(line + x, sum);
    }
}

//! Where vectors end along one axis. Whole parts are kept apart from fractions, which so stay exact.
struct Landing
{
    Landing(const v_float32& start, const v_float32& vector, int length)
    {
        const v_float32 whole = v_cvt_f32(v_floor(vector)), end = start + vector;
        const v_float32 t = vector - whole, s = splat(1) - t;
        isInside = (end >= splat(MARGIN)) & (end <= splat(length - 1 - MARGIN));
        pixel = v_round(clampLanes(start + whole, splat(0), splat(length - 1)));
        nearest = v_floor(clampLanes(end + splat(0.5f), splat(0), splat(length - 1)));
        weighSide(s, weights[0], weights[1], weights[3]);
        weighSide(t, weights[5], weights[4], weights[2]);
    }

    v_float32 isInside, weights[TAPS];
    v_int32 pixel, nearest;

private:
    //! The spline at distances of 3 - t, 2 - t and t.
    static void weighSide(const v_float32& t, v_float32& outer, v_float32& middle, v_float32& inner)
    {
        const v_float32 t2 = t * t, unit = splat(1.f / 120);
        outer = t2 * t2 * t * unit;
        const v_float32 cubic = v_fma(t, v_fma(t, splat(1) - t, splat(2)), splat(2));
        middle = v_fma(t * splat(5), v_fma(t, cubic, splat(1)), splat(1)) * unit;
        inner = v_fma(t2, v_fma(t2, v_fma(t, splat(-10), splat(30)), splat(-60)), splat(66)) * unit;
    }
};

template <typename Tap>
v_float32 blend(const Landing& across, const Landing& down, const Tap& tap)
{
    v_float32 sum = splat(0);
    XFLOW_UNROLL
    for (int j = 0; j < TAPS; j++)
    {
        v_float32 line = splat(0);
        XFLOW_UNROLL
        for (int i = 0; i < TAPS; i++)
            line = v_fma(tap(i - 2, j - 2), across.weights[i], line);
        sum = v_fma(line, down.weights[j], sum);
    }
    return sum;
}

v_float32 splineAt(const Plane<const float>& spline, const Landing& across, const Landing& down)
{
    const v_int32 offsets = down.pixel * vx_setall_s32(static_cast<int>(spline.stride)) + across.pixel;
    int first[LANES];
    v_store(first, offsets);
    // Neighbours in a smooth flow mostly land side by side, and need no gather.
    if (v_check_all(offsets == vx_setall_s32(first[0]) + v_round(laneIndices())))
        return blend(across, down, [&](int i, int j) { return vx_load(spline[j] + first[0] + i); });
    return blend(across, down, [&](int i, int j) { return v_lut(spline[j] + i, offsets); });
}

v_float32 validAt(const Plane<const uchar>& valid, const Landing& across, const Landing& down)
{
    int xs[LANES], ys[LANES];
    float flags[LANES];
    v_store(xs, across.nearest);
    v_store(ys, down.nearest);
    for (int lane = 0; lane < LANES; lane++)
        flags[lane] = valid[ys[lane]][xs[lane]] != 0 ? 1.f : 0.f;
    return vx_load(flags);
}

} // namespace

void prefilter(const Mat& grey, const Planes& spline, Range rows)
{
    const ScratchRows scratch(grey.cols + FILTER_RADIUS, 1);
    float* line = scratch[0];
    for (int y = rows.start; y < rows.end; y++)
    {
        (grey.depth() == CV_8U ? filterDown<uchar> : filterDown<float>)(grey, y, line);
        mirrorEnds(line, grey.cols, FILTER_RADIUS);
        float* result = spline.plane()[y];
        for (int x = 0; x < grey.cols; x += LANES)
        {
            v_float32 sum = vx_load(line + x) * splat(SPLINE_FILTER.taps[0]);
            for (int i = 1; i <= FILTER_RADIUS; i++)
                sum = v_fma(vx_load(line + x - i) + vx_load(line + x + i), splat(SPLINE_FILTER.taps[i]), sum);
            v_store(result + x, sum);
        }
    }
}

void sample(const Planes& spline, const Mat& valid, const Mat& flow, const Planes& sampled, Range rows)
{
    const Plane<const float> source = spline.plane<const float>();
    const Plane<const uchar> mask(valid);
    const ScratchRows vectors(2 * (source.cols + MAX_LANES), 1);
    for (int y = rows.start; y < rows.end; y++)
    {
        if (flow.data != nullptr)
            std::copy_n(Plane<const float>(flow)[y], 2 * source.cols, vectors[0]);
        float *values = sampled.plane(0)[y], *weights = sampled.plane(1)[y];
        for (int x = 0; x < source.cols; x += LANES)
        {
            v_float32 u, v;
            v_load_deinterleave(vectors[0] + 2 * x, u, v);
            const Landing across(laneIndices() + splat(x), u, source.cols), down(splat(y), v, source.rows);
            v_store(values + x, splineAt(source, across, down));
            v_store(weights + x, across.isInside & down.isInside &
                                     (mask.data != nullptr ? validAt(mask, across, down) : splat(1)));
        }
    }
}

#endif
CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::precise
