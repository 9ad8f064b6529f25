// SPDX-License-Identifier: Apache-2.0
// One rigid motion for a scene flow, in three steps.
//
// 1. Of the motions through random triples of points, the one with the least median error is the first guess.
// 2. Gauss-Newton steps with Tukey's weights refine it against the scene flow.
// 3. More such steps compare each moved point's depth with the second depth map itself. Sloping surfaces then
//    fix the motion far more exactly than the scene flow does, and the flow settles what flat ones leave
//    open.
#include "precomp.hpp"

#include "scene_flow/rigid_fit.hpp"

#include "opencv2/imgproc.hpp"

#include <algorithm>
#include <array>

namespace cv::xflow::scene {
namespace {

constexpr size_t MIN_POINTS = 16;
//! Enough guesses to find three still points many times over, even if half of the scene moves.
constexpr int GUESSES = 100, POINTS_TO_JUDGE_GUESS = 200;
constexpr int STEPS_ON_FLOW = 6, STEPS_ON_DEPTH = 10;
//! A point that is this many deviations off has no weight.
constexpr double TUKEY_LIMIT = 4.7;
//! Neighbouring vectors share their errors, so they count as if their noise were this many times as large.
constexpr double FLOW_DISCOUNT = 3;
//! Exact data would otherwise have no noise to divide by. These are in pixels, and a share of the depth.
constexpr double LEAST_PIXEL_NOISE = 0.01, LEAST_DEPTH_NOISE = 1e-5;
//! The depth maps are averaged over squares with this side, as many come in coarse steps.
constexpr int SMOOTHING_SIDE = 5;

double medianOf(std::vector<double>& values)
{
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

//! The least-squares motion, by Kabsch's method.
Affine3d motionThrough(const PointPair& a, const PointPair& b, const PointPair& c)
{
    const Vec3d from = (a.from + b.from + c.from) / 3, to = (a.to + b.to + c.to) / 3;
    Matx33d covariance, u, vt;
    for (const PointPair* pair : {&a, &b, &c})
        covariance += (pair->to - to) * (pair->from - from).t();
    Matx31d singular;
    SVD::compute(covariance, singular, u, vt);
    const Matx33d rotation = u * Matx33d::diag(Vec3d(1, 1, determinant(u * vt))) * vt;
    return {rotation, to - rotation * from};
}

Affine3d guessMotion(const std::vector<PointPair>& pairs)
{
    RNG random(1);
    const auto any = [&]() -> const PointPair& { return pairs[random(static_cast<unsigned>(pairs.size()))]; };
    std::vector<PointPair> judges(POINTS_TO_JUDGE_GUESS);
    std::generate(judges.begin(), judges.end(), any);

    Affine3d best;
    double leastError = INFINITY;
    std::vector<double> errors(judges.size());
    for (int guess = 0; guess < GUESSES; guess++)
    {
        const PointPair &a = any(), &b = any(), &c = any();
        const Affine3d motion = motionThrough(a, b, c);
        std::transform(judges.begin(), judges.end(), errors.begin(), [&](const PointPair& pair) {
            return norm(motion * pair.from - pair.to) / pair.from[2];
        });
        if (const double error = medianOf(errors); error < leastError)
        {
            leastError = error;
            best = motion;
        }
    }
    return best;
}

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
                 .contains({x, y}))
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
    double weight = 1; //!< From the last step.
};

class Refinement
{
public:
    Refinement(const std::vector<PointPair>& pointPairs, const Pinhole& pinhole)
        : pairs(pointPairs), camera(pinhole), residuals(pairs.size())
    {
        fit.motion = guessMotion(pairs);
    }

    //! Compares depths with `surfaces`, or without those with the scene flow. False if nothing settles the
    //! motion.
    bool step(const Surfaces* surfaces)
    {
        measure(surfaces);
        const Vec3d noise = measureNoise();
        const double flowNoise = noise[0] * (surfaces ? FLOW_DISCOUNT : 1);
        Matx66d normal;
        Vec6d descent;
        for (Residual& residual : residuals)
        {
            const bool hasDepth = !std::isnan(residual.error[2]);
            const Vec3d error(residual.error[0], residual.error[1], hasDepth ? residual.error[2] : 0);
            const double excess = norm(error.div(noise), NORM_L2SQR) / (TUKEY_LIMIT * TUKEY_LIMIT);
            residual.weight = excess < 1 && residual.moved[2] > 0 ? (1 - excess) * (1 - excess) : 0;
            if (residual.weight == 0)
                continue;
            const std::array<Vec3d, 3> gradients = gradientsOf(residual);
            for (int i = 0; i < (hasDepth ? 3 : 2); i++)
            {
                const Vec3d &shift = gradients[i], turn = residual.moved.cross(shift);
                const Vec6d row(shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]);
                const double deviation = i < 2 ? flowNoise : noise[2];
                const Vec6d weighted = row * (residual.weight / (deviation * deviation));
                normal += weighted * row.t();
                descent -= weighted * error[i];
            }
        }
        if (!surfaces)
            fit.noise = noise;
        if (!isWellPosed(normal))
            return false;
        const Vec6d change = normal.solve(descent, DECOMP_CHOLESKY);
        fit.motion = Affine3d(Vec3d(change.val + 3), Vec3d(change.val)) * fit.motion;
        return true;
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
        const double ofPixels = std::max(pixels.empty() ? 0 : medianOf(pixels) / 1.177, LEAST_PIXEL_NOISE);
        const double ofDepth =
            std::max(depths.empty() ? 0 : medianOf(depths) / 0.6745, LEAST_DEPTH_NOISE * nearest);
        return {ofPixels, ofPixels, ofDepth};
    }

    //! Of the three errors, by the moved point.
    std::array<Vec3d, 3> gradientsOf(const Residual& residual) const
    {
        const Vec3d& point = residual.moved;
        const double inverse = 1 / point[2];
        const Vec3d ofX = camera.fx * inverse * Vec3d(1, 0, -point[0] * inverse);
        const Vec3d ofY = camera.fy * inverse * Vec3d(0, 1, -point[1] * inverse);
        return {ofX, ofY,
                Vec3d(0, 0, -inverse * inverse) - residual.slope[0] * ofX - residual.slope[1] * ofY};
    }

    //! False for points on a line, about which any turn would do.
    static bool isWellPosed(const Matx66d& normal)
    {
        Vec6d scales, eigenvalues;
        for (int i = 0; i < 6; i++)
            scales[i] = 1 / std::sqrt(normal(i, i));
        const Matx66d balanced = Matx66d::diag(scales) * normal * Matx66d::diag(scales);
        return checkRange(balanced) && eigen(balanced, eigenvalues) && eigenvalues[5] > 1e-11;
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
