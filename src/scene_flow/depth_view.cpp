// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "scene_flow/depth_view.hpp"

#include "backend/transfer.hpp"
#include "frames/image_params.hpp"
#include "opencv2/xflow/settings.hpp"
#include "scene_flow/params.hpp"

#include <algorithm>

namespace cv::xflow {
namespace scene {
namespace {

void checkDepth(InputArray depth, const char* name)
{
    if (!depth.empty() && depth.type() != CV_16UC1 && depth.type() != CV_32FC1 && depth.type() != CV_64FC1)
        CV_Error(Error::StsUnsupportedFormat,
                 format("%s is %s; depth must have one channel, of CV_16U units or CV_32F or CV_64F metres",
                        name, typeToString(depth.type()).c_str()));
    checkImage(depth, name);
}

} // namespace

void checkFrame(InputArray image, const char* imageName, InputArray depth, const char* depthName)
{
    checkImage(image, imageName);
    checkDepth(depth, depthName);
    checkSameSize(image, imageName, depth, depthName);
}

Mat1f inMetres(const PDSceneFlow& method, InputArray depth, const char* name)
{
    checkDepth(depth, name);
    const float unitsPerMetre = depth.depth() == CV_16U ? static_cast<float>(method.getDepthScale()) : 1;
    const float farthest = static_cast<float>(method.getMaxDepth());
    Mat1f metres;
    fetchPixels(depth).convertTo(metres, CV_32F, 1 / unitsPerMetre);
    std::replace_if(
        metres[0], metres[0] + metres.total(), [&](float z) { return z < MIN_DEPTH || z > farthest; }, NAN);
    return metres;
}

double medianOf(std::vector<double> values)
{
    if (values.empty())
        return NAN;
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

Pinhole Pinhole::of(const PDSceneFlow& method)
{
    checkSettings(method);
    const Matx33d matrix = method.getCameraMatrix();
    return {matrix(0, 0), matrix(1, 1), matrix(0, 2), matrix(1, 2)};
}

namespace {

const char* findCameraProblem(const Pinhole& camera, Size size)
{
    // A focal length of a few pixels would be a view of nearly 180 degrees.
    constexpr int leastSide = 16;
    const bool isTiny = std::max(camera.fx, camera.fy) < 10 && std::max(camera.cx, camera.cy) <= 1;
    if (isTiny && std::max(size.width, size.height) >= leastSide)
        return "the intrinsics seem to be fractions of the frame, but must be in pixels; multiply fx and cx "
               "by the width, and fy and cy by the height";
    if (!Rect2d(-1, -1, size.width + 2, size.height + 2).contains(Point2d(camera.cx, camera.cy)))
        return "the principal point is outside the frame; the intrinsics must be fx, fy, cx and cy for this "
               "size";
    return nullptr;
}

} // namespace
} // namespace scene

std::vector<String> PDSceneFlow::findInputProblems(InputArray depth) const
{
    const Mat1f metres = scene::inMetres(*this, depth, "depth");
    const bool isScaled = depth.depth() == CV_16U;
    std::vector<String> problems;
    if (const char* problem = scene::findCameraProblem(scene::Pinhole::of(*this), metres.size()))
        problems.emplace_back(problem);

    // Float depth that was made from 16-bit depth keeps the mark, as the largest of its values.
    double farthest = 0;
    minMaxLoc(metres, nullptr, &farthest, nullptr, nullptr, metres > 0);
    const auto isMarkAt = [&](double unitsPerMetre) {
        return std::abs(farthest * unitsPerMetre - USHRT_MAX) < 0.1;
    };
    constexpr double usualScales[] = {1, 100, 256, 1000, 4000, 5000, 10000};
    if (isScaled ? isMarkAt(getDepthScale())
                 : std::any_of(std::begin(usualScales), std::end(usualScales), isMarkAt))
        problems.push_back(
            format("%d pixels have the largest 16-bit depth, 65535, which may mark holes but is "
                   "taken as %g m; set a lower limit with --max-depth (maxDepth in C++, "
                   "max_depth in Python)",
                   countNonZero(metres == farthest), farthest));

    std::vector<double> valid;
    std::copy_if(metres.begin(), metres.end(), std::back_inserter(valid), [](float z) { return z > 0; });
    const double median = scene::medianOf(std::move(valid));
    if (median < 0.05f || median > 100)
        problems.push_back(format("the median depth is %g m, which is implausible; %s", median,
                                  isScaled ? "check --depth-scale (depthScale in C++, depth_scale in Python)"
                                           : "float depth must be in metres"));
    return problems;
}

} // namespace cv::xflow
