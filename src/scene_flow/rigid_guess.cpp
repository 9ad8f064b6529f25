// SPDX-License-Identifier: Apache-2.0
// The first guess at a rigid motion, by least trimmed squares: motions through a few random points are each
// fitted again to the points that suit them best.
//
// Errors are measured in pixels. In metres the noise of the depth would hide a slow object, and the guess
// would be a blend of its motion and the camera's.
#include "precomp.hpp"

#include "scene_flow/rigid_guess.hpp"

#include <algorithm>
#include <numeric>

namespace cv::xflow::scene {
namespace {

//! Enough guesses to find only still points several times, even if half of the scene moves.
constexpr int GUESSES = 100, POINTS_IN_GUESS = 4, POINTS_TO_JUDGE = 400;
constexpr int FINALISTS = 10, REFITS = 6;
//! An error of 1% in the depth counts like one of 0.1 pixel.
constexpr double PIXELS_PER_DEPTH = 10;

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

Vec3d scalesOf(const PointPair& pair)
{
    return {1, 1, PIXELS_PER_DEPTH * pair.to[2]};
}

Vec3d errorOf(const PointPair& pair, const Pinhole& camera, const Vec3d& moved)
{
    return (camera.view(moved) - camera.view(pair.to)).mul(scalesOf(pair));
}

void refit(const std::vector<PointPair>& pairs, const std::vector<int>& chosen, const Pinhole& camera,
           Affine3d& motion)
{
    RigidStep step;
    for (const int index : chosen)
    {
        const Vec3d moved = motion * pairs[index].from, error = errorOf(pairs[index], camera, moved);
        const std::array<Vec3d, 3> gradients = camera.viewGradients(moved);
        for (int i = 0; i < 3; i++)
            step.add(error[i], gradients[i] * scalesOf(pairs[index])[i], moved, 1);
    }
    step.applyTo(motion);
}

struct Guess
{
    Affine3d motion;
    double error;

    bool operator<(const Guess& other) const { return error < other.error; }
};

} // namespace

void RigidStep::add(double error, const Vec3d& gradient, const Vec3d& moved, double weight)
{
    const Vec3d turn = moved.cross(gradient);
    const Vec6d row(gradient[0], gradient[1], gradient[2], turn[0], turn[1], turn[2]),
        weighted = weight * row;
    normal += weighted * row.t();
    descent -= weighted * error;
}

bool RigidStep::applyTo(Affine3d& motion) const
{
    Vec6d scales, eigenvalues;
    for (int i = 0; i < 6; i++)
        scales[i] = 1 / std::sqrt(normal(i, i));
    const Matx66d balanced = Matx66d::diag(scales) * normal * Matx66d::diag(scales);
    if (!checkRange(balanced) || !eigen(balanced, eigenvalues) || eigenvalues[5] < 1e-11)
        return false;
    const Vec6d change = normal.solve(descent, DECOMP_CHOLESKY);
    motion = Affine3d(Vec3d(change.val + 3), Vec3d(change.val)) * motion;
    return true;
}

std::pair<std::vector<int>, double> bestFitting(const std::vector<PointPair>& pairs, const Pinhole& camera,
                                                const Affine3d& motion)
{
    std::vector<double> errors(pairs.size());
    std::transform(pairs.begin(), pairs.end(), errors.begin(), [&](const PointPair& pair) {
        const Vec3d error = errorOf(pair, camera, motion * pair.from);
        return std::isnan(error.dot(error)) ? DBL_MAX : error.dot(error);
    });
    std::vector<int> best(pairs.size());
    std::iota(best.begin(), best.end(), 0);
    const auto end = best.begin() + cvRound(TRUSTED_SHARE * static_cast<double>(best.size()));
    std::nth_element(best.begin(), end, best.end(), [&](int a, int b) { return errors[a] < errors[b]; });
    best.erase(end, best.end());
    return {best, std::accumulate(best.begin(), best.end(), 0.0,
                                  [&](double sum, int i) { return sum + errors[i]; })};
}

Affine3d guessMotion(const std::vector<PointPair>& pairs, const Pinhole& camera)
{
    RNG random(1);
    std::vector<PointPair> judges(POINTS_TO_JUDGE);
    for (PointPair& judge : judges)
        judge = pairs[random(static_cast<unsigned>(pairs.size()))];

    std::vector<Guess> guesses(GUESSES);
    std::vector<int> few(POINTS_IN_GUESS);
    for (Guess& guess : guesses)
    {
        std::generate(few.begin(), few.end(), [&] { return random.uniform(0, POINTS_TO_JUDGE); });
        guess.motion = motionThrough(judges[few[0]], judges[few[1]], judges[few[2]]);
        for (int round = 0; round < 2; round++)
            refit(judges, few, camera, guess.motion);
        guess.error = bestFitting(judges, camera, guess.motion).second;
    }

    std::partial_sort(guesses.begin(), guesses.begin() + FINALISTS, guesses.end());
    guesses.resize(FINALISTS);
    for (Guess& guess : guesses)
    {
        for (int round = 0; round < REFITS; round++)
            refit(judges, bestFitting(judges, camera, guess.motion).first, camera, guess.motion);
        guess.error = bestFitting(judges, camera, guess.motion).second;
    }
    return std::min_element(guesses.begin(), guesses.end())->motion;
}

} // namespace cv::xflow::scene
