// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "frames/image_params.hpp"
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

//! Three measures of a pixel, and how many pixels went into them.
struct Tally
{
    Vec3d measures;
    int validPixels = 0, missingPixels = 0;
};

//! The means of `measure(estimate, truth)` over the pixels where both are known.
template <typename Vector, typename Measure>
Tally average(InputArray estimate, InputArray truth, InputArray mask, const Measure& measure)
{
    const Mat estimated = flowField(estimate, "estimate", Vector::channels);
    const Mat expected = flowField(truth, "truth", Vector::channels);
    checkSameSize(estimated, "estimate", expected, "truth");
    if (expected.total() > INT_MAX)
        CV_Error_(Error::StsBadSize,
                  ("truth has %zu pixels, but may have at most %d", expected.total(), INT_MAX));
    checkMask(mask, "mask", expected, "truth");
    const Mat scored = fetchPixels(mask);

    // Rows are added up in order, so that the thread count cannot change the rounding.
    std::vector<Tally> rows(expected.rows);
    forEachRowInParallel(expected.size(), [&](int y) {
        const Vector *estimates = estimated.ptr<Vector>(y), *truths = expected.ptr<Vector>(y);
        const uchar* wanted = scored.empty() ? nullptr : scored.ptr(y);
        Tally row;
        for (int x = 0; x < expected.cols; x++)
        {
            if ((wanted && !wanted[x]) || !isKnown(truths[x]))
                continue;
            if (!isKnown(estimates[x]))
            {
                row.missingPixels++;
                continue;
            }
            row.measures += measure(estimates[x], truths[x]);
            row.validPixels++;
        }
        rows[y] = row;
    });
    Tally total;
    for (const Tally& row : rows)
    {
        total.measures += row.measures;
        total.validPixels += row.validPixels;
        total.missingPixels += row.missingPixels;
    }
    const double count = total.validPixels > 0 ? total.validPixels : std::numeric_limits<double>::quiet_NaN();
    for (double& sum : total.measures.val)
        sum /= count;
    return total;
}

} // namespace

FlowError evaluateFlow(InputArray estimate, InputArray truth, InputArray mask)
{
    const Tally tally = average<Vec2f>(estimate, truth, mask, [](const Vec2d& got, const Vec2d& wanted) {
        const double distance = lengthOf(got - wanted);
        return Vec3d(distance, angleBetween(got, wanted), distance > 3 && distance > 0.05 * lengthOf(wanted));
    });
    FlowError error;
    error.epe = tally.measures[0];
    error.aae = tally.measures[1];
    error.flAll = tally.measures[2];
    error.validPixels = tally.validPixels;
    error.missingPixels = tally.missingPixels;
    return error;
}

void chooseNearestTruth(InputArray estimate, InputArray truth, OutputArray chosen)
{
    const Mat2f estimated = flowField(estimate, "estimate"), fine = flowField(truth, "truth");
    if (fine.cols != 2 * int64{estimated.cols} || fine.rows != 2 * int64{estimated.rows})
        CV_Error_(Error::StsUnmatchedSizes,
                  ("truth is %dx%d, but must have twice the sides of estimate, %dx%d", fine.cols, fine.rows,
                   estimated.cols, estimated.rows));
    Mat2f nearest(estimated.size(), Vec2f::all(NAN));
    forEachRowInParallel(nearest.size(), [&](int y) {
        for (int x = 0; x < nearest.cols; x++)
            for (int i = 0; i < 4; i++)
            {
                const Vec2f candidate = fine(2 * y + i / 2, 2 * x + i % 2), got = estimated(y, x);
                Vec2f& best = nearest(y, x);
                if (isKnown(candidate) &&
                    (!isKnown(best) || lengthOf(candidate - got) < lengthOf(best - got)))
                    best = candidate;
            }
    });
    storePixels(nearest, chosen);
}

SceneFlowError evaluateSceneFlow(InputArray estimate, InputArray truth, InputArray mask)
{
    const Tally tally = average<Vec3f>(estimate, truth, mask, [](const Vec3d& got, const Vec3d& wanted) {
        const double distance = norm(got - wanted);
        return Vec3d(distance, distance * distance, norm(wanted));
    });
    SceneFlowError error;
    error.epe = tally.measures[0];
    error.rmse = std::sqrt(tally.measures[1]);
    error.trueLength = tally.measures[2];
    error.validPixels = tally.validPixels;
    error.missingPixels = tally.missingPixels;
    return error;
}

} // namespace cv::xflow
