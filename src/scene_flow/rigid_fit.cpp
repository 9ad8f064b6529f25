// SPDX-License-Identifier: Apache-2.0
// One rigid motion for a scene flow, in three steps.
//
// 1. rigid_guess.cpp finds the motion that nearly half of the points follow best.
// 2. Gauss-Newton steps with Tukey's weights refine it against the scene flow.
// 3. More such steps compare each moved point's depth with the second depth map itself. Sloping surfaces then
//    fix the motion far more exactly than the scene flow does, and the flow settles what flat ones leave
//    open.
#include "precomp.hpp"

#include "scene_flow/rigid_fit.hpp"

#include "opencv2/imgproc.hpp"
#include "scene_flow/rigid_guess.hpp"

#include <algorithm>

namespace cv::xflow::scene {
namespace {

constexpr size_t MIN_POINTS = 16;
constexpr int STEPS_ON_FLOW = 6, STEPS_ON_DEPTH = 10;
//! A point that is this many deviations off has no weight.
constexpr double TUKEY_LIMIT = 4.7;
//! Neighbouring vectors share their errors, so they count as if their noise were this many times as large.
constexpr double FLOW_DISCOUNT = 3;
//! Exact data would otherwise have no noise to divide by. These are in pixels, and a share of the depth.
constexpr double LEAST_PIXEL_NOISE = 0.01, LEAST_DEPTH_NOISE = 1e-5;
//! The depth maps are averaged over squares with this side, as many come in coarse steps.
constexpr int SMOOTHING_SIDE = 5;

//! Smoothed inverse depths, which are linear over a plane. They are NaN near a hole.
struct Surfaces
{
    Mat1f first, second;

    Surfaces(const Mat1f& depth0, const Mat1f& depth1)
    {
        // The running sums of cv::blur() would spread a NaN along its row.
        const Mat1f taps(SMOOTHING_SIDE, 1, 1.f / SMOOTHING_SIDE);
        sepFilter2D(1 / depth0, first, CV_32F, taps, taps);
        sepFilter2D(1 / depth1, second, CV_32F, taps, taps);
    }

    //! The second surface's slopes along x and y, and its value; NaN near the frame's edge.
    Vec3d sampleSecond(double x, double y) const
    {
        constexpr int margin = SMOOTHING_SIDE / 2 + 1;
        if (!Rect2d(margin, margin, second.cols - 2 * margin - 1, second.rows - 2 * margin - 1)
                 .contains(Point2d(x, y)))
            return Vec3d::all(NAN);
        Vec3d sample;
        for (int row = cvFloor(y); row <= cvFloor(y) + 1; row++)
            for (int column = cvFloor(x); column <= cvFloor(x) + 1; column++)
                sample +=
                    (1 - std::abs(x - column)) * (1 - std::abs(y - row)) *
                    Vec3d(0.5 * (second(row, column + 1) - second(row, column - 1)),
                          0.5 * (second(row + 1, column) - second(row - 1, column)), second(row, column));
        return sample;
    }
};

//! How far a point is from following the motion.
struct Residual
{
    Vec3d moved;       //!< The point under the motion.
    Vec3d error;       //!< In x, y and inverse depth. The last is NaN if there is nothing to compare it with.
    Vec2d slope;       //!< Of the surface that the inverse depth is compared with.
    double weight = 0; //!< From the last step.
};

class Refinement
{
public:
    Refinement(const std::vector<PointPair>& pointPairs, const Pinhole& pinhole)
        : pairs(pointPairs), camera(pinhole), residuals(pairs.size())
    {
        fit.motion = guessMotion(pairs, camera);
        for (const int index : bestFitting(pairs, camera, fit.motion).first)
            residuals[index].weight = 1;
    }

    //! Compares depths with `surfaces`, or without those with the scene flow. False if nothing settles the
    //! motion.
    bool step(const Surfaces* surfaces)
    {
        measure(surfaces);
        const Vec3d noise = measureNoise();
        const double flowNoise = noise[0] * (surfaces ? FLOW_DISCOUNT : 1);
        RigidStep change;
        for (Residual& residual : residuals)
        {
            const bool hasDepth = !std::isnan(residual.error[2]);
            const Vec3d error(residual.error[0], residual.error[1], hasDepth ? residual.error[2] : 0);
            const double excess = norm(error.div(noise), NORM_L2SQR) / (TUKEY_LIMIT * TUKEY_LIMIT);
            residual.weight = excess < 1 && residual.moved[2] > 0 ? (1 - excess) * (1 - excess) : 0;
            if (residual.weight == 0)
                continue;
            std::array<Vec3d, 3> gradients = camera.viewGradients(residual.moved);
            gradients[2] -= residual.slope[0] * gradients[0] + residual.slope[1] * gradients[1];
            for (int i = 0; i < (hasDepth ? 3 : 2); i++)
            {
                const double deviation = i < 2 ? flowNoise : noise[2];
                change.add(error[i], gradients[i], residual.moved, residual.weight / (deviation * deviation));
            }
        }
        if (!surfaces)
            fit.noise = noise;
        return change.applyTo(fit.motion);
    }

    //! Whether a quarter of the points can be compared with the surfaces.
    bool covers(const Surfaces& surfaces)
    {
        measure(&surfaces);
        const auto hasDepth = [](const Residual& residual) { return !std::isnan(residual.error[2]); };
        return 4 * static_cast<size_t>(std::count_if(residuals.begin(), residuals.end(), hasDepth)) >
               pairs.size();
    }

    RigidFit fit;

private:
    void measure(const Surfaces* surfaces)
    {
        for (size_t i = 0; i < pairs.size(); i++)
        {
            const PointPair& pair = pairs[i];
            Residual& residual = residuals[i];
            residual.moved = fit.motion * pair.from;
            const Vec3d seen = camera.view(residual.moved);
            residual.error = seen - camera.view(pair.to);
            if (!surfaces)
                continue;
            const Vec3d there = surfaces->sampleSecond(seen[0], seen[1]);
            // What smoothing does to the first depth, it does to the second.
            const double smoothing = surfaces->first(pair.pixel) - 1 / pair.from[2];
            residual.slope = Vec2d(there[0], there[1]);
            residual.error[2] = std::isnan(there[0] + there[1]) ? NAN : seen[2] + smoothing - there[2];
        }
    }

    //! From the median errors of the last step's inliers.
    Vec3d measureNoise() const
    {
        std::vector<double> pixels, depths;
        double nearest = 0;
        for (const Residual& residual : residuals)
        {
            if (residual.weight == 0 || !(residual.moved[2] > 0))
                continue;
            pixels.push_back(norm(Vec2d(residual.error.val)));
            if (!std::isnan(residual.error[2]))
                depths.push_back(std::abs(residual.error[2]));
            nearest = std::max(nearest, 1 / residual.moved[2]);
        }
        // The medians of the length of normal noise are these deviations, in two dimensions and in one.
        const double ofPixels = std::fmax(medianOf(std::move(pixels)) / 1.177, LEAST_PIXEL_NOISE);
        const double ofDepth = std::fmax(medianOf(std::move(depths)) / 0.6745, LEAST_DEPTH_NOISE * nearest);
        return {ofPixels, ofPixels, ofDepth};
    }

    const std::vector<PointPair>& pairs;
    const Pinhole& camera;
    std::vector<Residual> residuals;
};

} // namespace

std::optional<RigidFit> fitRigidMotion(const std::vector<PointPair>& pairs, const Pinhole& camera,
                                       const Mat1f& depth0, const Mat1f& depth1)
{
    if (pairs.size() < MIN_POINTS)
        return std::nullopt;
    Refinement refinement(pairs, camera);
    for (int step = 0; step < STEPS_ON_FLOW; step++)
        if (!refinement.step(nullptr))
            return std::nullopt;

    const Surfaces surfaces(depth0, depth1);
    bool continues = refinement.covers(surfaces);
    for (int step = 0; continues && step < STEPS_ON_DEPTH; step++)
        continues = refinement.step(&surfaces);
    return refinement.fit;
}

} // namespace cv::xflow::scene
