// SPDX-License-Identifier: Apache-2.0
// The camera's motion from a scene flow, and the points that do not follow it.
#include "precomp.hpp"

#include "backend/backends.hpp"
#include "backend/transfer.hpp"
#include "frames/image_params.hpp"
#include "opencv2/imgproc.hpp"
#include "scene_flow/rigid_fit.hpp"
#include "tools/flow_field.hpp"

#include <algorithm>

namespace cv::xflow {
namespace scene {
namespace {

constexpr size_t MAX_POINTS = 8000;
//! A point moves on its own if it leaves the camera's motion by this many deviations of the noise, and also
//! by a pixel or by this share of its depth.
constexpr double MOVING_DEVIATIONS = 5, MOVING_PIXELS = 1, MOVING_DEPTH_SHARE = 0.005;
//! However large the noise, a point departs at this share of the frame's longer side, or at a pixel.
constexpr double MOST_NOISE = 0.01;
//! If fewer of the points than this bear a motion out, the scene flow has failed.
constexpr double LEAST_INLIER_SHARE = 0.25;
//! Depths within this share of each other belong to one surface.
constexpr double SURFACE_THICKNESS = 0.02;
//! Grey levels that differ by this many standard deviations of the image are a plain mismatch.
constexpr double GREY_MISMATCH = 0.4;
//! Over a window with this side, the camera's motion must fit the frames worse than the scene flow does, by
//! this factor and this margin.
constexpr int WINDOW = 11;
constexpr double WORSE_FACTOR = 1.3, WORSE_MARGIN = 0.02;

//! A little blurred, and with a mean of 0 and a deviation of 1, so that neither the type nor the exposure
//! matters.
Mat1f standardGrey(InputArray image)
{
    Mat grey;
    fetchPixels(image).convertTo(grey, CV_32F);
    if (grey.channels() > 1)
        cvtColor(grey, grey, COLOR_BGR2GRAY);
    GaussianBlur(grey, grey, Size(3, 3), 0);
    Scalar mean, deviation;
    meanStdDev(grey, mean, deviation, abs(grey) < FLT_MAX);
    return (grey - mean[0]) / std::max<double>(deviation[0], FLT_MIN);
}

//! A pair of RGB-D frames.
struct Scene
{
    Pinhole camera;
    Mat1f grey0, depth0, grey1, depth1;
    Mat3f motion;

    bool hasMotion(int x, int y) const
    {
        return depth0(y, x) > 0 && depth0(y, x) + motion(y, x)[2] > 0 && isKnown(motion(y, x));
    }

    PointPair pairAt(int x, int y) const
    {
        const Vec3d from = camera.pointAt(x, y, depth0(y, x));
        return {{x, y}, from, from + Vec3d(motion(y, x))};
    }

    bool isInFrame(const Vec3d& view) const
    {
        return view[2] > 0 &&
               Rect2d(0, 0, depth1.cols - 1, depth1.rows - 1).contains(Point2d(view[0], view[1]));
    }

    //! How far behind the second frame's surface a point lies, as a share of its depth; NaN if that is
    //! unknown.
    double behindSurface(const Vec3d& view) const
    {
        return isInFrame(view) ? 1 - depth1(cvRound(view[1]), cvRound(view[0])) * view[2] : NAN;
    }
};

//! Points from all over the frame.
std::vector<PointPair> choosePairs(const Scene& scene, const Mat1b& mask)
{
    std::vector<Point> usable;
    for (int y = 0; y < scene.motion.rows; y++)
        for (int x = 0; x < scene.motion.cols; x++)
            if ((mask.empty() || mask(y, x)) && scene.hasMotion(x, y))
                usable.emplace_back(x, y);

    // One from each run of pixels, at a random place so that they form no columns.
    const unsigned run = static_cast<unsigned>(usable.size() / MAX_POINTS + 1);
    RNG random(1);
    std::vector<PointPair> pairs;
    for (size_t start = 0; start + run <= usable.size(); start += run)
    {
        const Point pixel = usable[start + random(run)];
        pairs.push_back(scene.pairAt(pixel.x, pixel.y));
    }
    return pairs;
}

bool departsFrom(const RigidFit& fit, const Scene& scene, const PointPair& pair)
{
    const Vec3d seen = scene.camera.view(pair.to), error = seen - scene.camera.view(fit.motion * pair.from);
    const double pixels = std::min(MOVING_DEVIATIONS * fit.noise[0],
                                   MOST_NOISE * std::max(scene.motion.cols, scene.motion.rows));
    return lengthOf({error[0], error[1]}) > std::max(pixels, MOVING_PIXELS) ||
           std::abs(error[2]) > std::max(MOVING_DEVIATIONS * fit.noise[2], MOVING_DEPTH_SHARE * seen[2]);
}

//! From 0 to 2: how unlike the second frame is at `view` to a pixel of the first. What is unknown counts 0.
double mismatch(const Scene& scene, Point pixel, const Vec3d& view)
{
    if (!scene.isInFrame(view))
        return 2;
    const int x = cvFloor(view[0]), y = cvFloor(view[1]);
    const double right = view[0] - x, down = view[1] - y;
    const auto along = [&](int row) {
        return (1 - right) * scene.grey1(row, x) + right * scene.grey1(row, x + 1);
    };
    const auto capped = [](double error) { return std::isnan(error) ? 0 : std::min(std::abs(error), 1.0); };
    return capped(((1 - down) * along(y) + down * along(y + 1) - scene.grey0(pixel)) / GREY_MISMATCH) +
           capped(scene.behindSurface(view) / SURFACE_THICKNESS);
}

//! Of the pairs that the motion keeps in the frame, the share whose scene flow and frames both follow it.
double shareOfInliers(const Scene& scene, const RigidFit& fit, const std::vector<PointPair>& pairs)
{
    int inFrame = 0, inliers = 0;
    for (const PointPair& pair : pairs)
    {
        const Vec3d ifStill = scene.camera.view(fit.motion * pair.from);
        if (!scene.isInFrame(ifStill))
            continue;
        inFrame++;
        inliers += !departsFrom(fit, scene, pair) && mismatch(scene, pair.pixel, ifStill) < 1 ? 1 : 0;
    }
    return inliers / std::max<double>(inFrame, 1);
}

//! Sets the zeros of a mask that have no path to the edge of the frame.
Mat1b withHolesFilled(const Mat1b& mask)
{
    Mat1b outside;
    copyMakeBorder(mask, outside, 1, 1, 1, 1, BORDER_CONSTANT);
    floodFill(outside, Point(), 1);
    return outside(Rect(Point(1, 1), mask.size())) != 1;
}

/** The points whose scene flow departs from the camera's motion, where the frames bear that out.

The scene flow alone would not do, as it is also off beside edges and on blank surfaces.
*/
Mat1b findMoving(const Scene& scene, const RigidFit& fit)
{
    Mat1b departs(scene.motion.size(), 0);
    Mat1f evidence(departs.size(), 0.f);
    forEachRowInParallel(departs.size(), [&](int y) {
        for (int x = 0; x < departs.cols; x++)
        {
            const PointPair pair = scene.pairAt(x, y);
            if (!scene.hasMotion(x, y) || !departsFrom(fit, scene, pair))
                continue;
            // The scene flow of a still point that leaves the frame or is hidden is only a guess. A point
            // that comes nearer also hides the place where it was, but its own motion ends on the second
            // surface.
            const Vec3d ifStill = scene.camera.view(fit.motion * pair.from),
                        seen = scene.camera.view(pair.to);
            const bool endsOnSurface = std::abs(scene.behindSurface(seen)) < SURFACE_THICKNESS;
            if (!scene.isInFrame(ifStill) ||
                (scene.behindSurface(ifStill) > SURFACE_THICKNESS && !endsOnSurface))
                continue;
            departs(y, x) = 255;
            evidence(y, x) = static_cast<float>(mismatch(scene, pair.pixel, ifStill) - WORSE_MARGIN -
                                                WORSE_FACTOR * mismatch(scene, pair.pixel, seen));
        }
    });
    blur(evidence, evidence, Size(WINDOW, WINDOW));
    Mat1b moving = departs & (evidence > 0);
    medianBlur(moving, moving, 5);
    // The blank inside of a moving object has no evidence either way.
    return withHolesFilled(moving) & departs;
}

} // namespace
} // namespace scene

RigidMotion PDSceneFlow::estimateRigidMotion(InputArray image0, InputArray depth0, InputArray image1,
                                             InputArray depth1, InputArray motion, OutputArray moving,
                                             InputArray mask) const
{
    scene::checkFrame(image0, "image0", depth0, "depth0");
    scene::checkFrame(image1, "image1", depth1, "depth1");
    checkSameSize(depth0, "depth0", depth1, "depth1");
    checkField(motion, "motion", 3);
    checkSameSize(depth0, "depth0", motion, "motion");
    checkMask(mask, "mask", motion, "motion");
    if (moving.needed())
        checkOutput(moving, "moving", depth0.size(), CV_8UC1);
    const scene::Scene scene = {scene::Pinhole::of(*this),
                                scene::standardGrey(image0),
                                scene::inMetres(*this, depth0, "depth0"),
                                scene::standardGrey(image1),
                                scene::inMetres(*this, depth1, "depth1"),
                                flowField(motion, "motion", 3)};
    const std::vector<scene::PointPair> pairs = choosePairs(scene, fetchPixels(mask));
    const std::optional<scene::RigidFit> fit =
        fitRigidMotion(pairs, scene.camera, scene.depth0, scene.depth1);
    const double share = fit ? scene::shareOfInliers(scene, *fit, pairs) : 0;

    RigidMotion result;
    if (!fit || share < scene::LEAST_INLIER_SHARE)
    {
        if (moving.needed())
            storePixels(Mat::zeros(depth0.size(), CV_8UC1), moving);
        return result;
    }
    if (moving.needed())
        storePixels(findMoving(scene, *fit), moving);
    const Matx33d back = fit->motion.rotation().t();
    result.matrix = fit->motion.matrix;
    result.pose = Affine3d(back, -(back * fit->motion.translation())).matrix;
    result.inlierShare = share;
    return result;
}

} // namespace cv::xflow
