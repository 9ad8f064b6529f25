// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "common/grey.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "tools/flow_field.hpp"

#include <limits>
#include <vector>

namespace cv::xflow {
namespace {

//! In degrees. The usual arc cosine loses half its digits near 0, where good estimates are.
double angleBetween(const Vec2d& estimate, const Vec2d& truth)
{
    const Vec3d a(estimate[0], estimate[1], 1), b(truth[0], truth[1], 1);
    return std::atan2(norm(a.cross(b)), a.dot(b)) * (180 / CV_PI);
}

//! Sums where FlowError has means. `mask` may be null.
FlowError sumRow(const Vec2f* estimate, const Vec2f* truth, const uchar* mask, int width)
{
    FlowError sums;
    for (int x = 0; x < width; x++)
    {
        if ((mask && !mask[x]) || !isKnown(truth[x]))
            continue;
        if (!isKnown(estimate[x]))
        {
            sums.missingPixels++;
            continue;
        }
        const double distance = lengthOf(Vec2d(estimate[x]) - Vec2d(truth[x]));
        sums.epe += distance;
        sums.aae += angleBetween(estimate[x], truth[x]);
        sums.flAll += distance > 3 && distance > 0.05 * lengthOf(truth[x]);
        sums.validPixels++;
    }
    return sums;
}

} // namespace

FlowError evaluateFlow(InputArray estimate, InputArray truth, InputArray mask)
{
    const Mat estimated = flowField(estimate, "estimate"), expected = flowField(truth, "truth");
    checkSameSize(estimated, "estimate", expected, "truth");
    if (expected.total() > INT_MAX)
        CV_Error_(Error::StsBadSize,
                  ("truth has %zu pixels, but may have at most %d", expected.total(), INT_MAX));
    const Mat scored = mask.getMat();
    if (!scored.empty())
    {
        if (scored.type() != CV_8UC1)
            CV_Error_(Error::StsUnsupportedFormat,
                      ("mask is %s, but must be CV_8UC1", typeToString(scored.type()).c_str()));
        checkTwoDimensions(scored, "mask");
        checkSameSize(scored, "mask", expected, "truth");
    }

    // Rows are added up in order, so that the thread count cannot change the rounding.
    std::vector<FlowError> rows(expected.rows);
    forEachRowInParallel(expected.size(), [&](int y) {
        rows[y] = sumRow(estimated.ptr<Vec2f>(y), expected.ptr<Vec2f>(y),
                         scored.empty() ? nullptr : scored.ptr(y), expected.cols);
    });
    FlowError error;
    for (const FlowError& row : rows)
    {
        error.epe += row.epe;
        error.aae += row.aae;
        error.flAll += row.flAll;
        error.validPixels += row.validPixels;
        error.missingPixels += row.missingPixels;
    }

    const double count = error.validPixels > 0 ? error.validPixels : std::numeric_limits<double>::quiet_NaN();
    error.epe /= count;
    error.aae /= count;
    error.flAll /= count;
    return error;
}

} // namespace cv::xflow
