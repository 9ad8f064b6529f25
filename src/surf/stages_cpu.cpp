// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "surf/stages.hpp"

#include "profile/profile.hpp"

#include "surf/describe.simd.hpp"
#include "surf/detect.simd.hpp"

#include "surf/describe.simd_declarations.hpp"
#include "surf/detect.simd_declarations.hpp"

#include <mutex>
#include <numeric>

namespace cv::xflow::surf {

void CpuStages::integrate(const Mat& grey, Field& integral) const
{
    Mat bytes = grey;
    if (grey.depth() != CV_8U)
        grey.convertTo(bytes, CV_8U);
    integral.create(grey.size() + Size(1, 1), 1, CV_32S);
    std::fill_n(integral.plane<int>()[0], grey.cols + 1, 0);

    // Each band starts from the sums of the bands above, which its own bytes give far sooner than they would.
    const int bandRows = 128, bands = divUp(grey.rows, bandRows);
    const auto rowsOf = [&](int band) {
        return Range(band * bandRows, std::min((band + 1) * bandRows, grey.rows));
    };
    const StageTimer timer("surf integral", grey.size());
    Mat1i tops = Mat1i::zeros(bands, grey.cols + 1);
    parallelStripes(bands - 1, 1, [&](Range range) {
        for (int band = range.start; band < range.end; band++)
            reduce(bytes.rowRange(rowsOf(band)), tops.row(band + 1).colRange(1, tops.cols), 0, REDUCE_SUM,
                   CV_32S);
    });
    for (int band = 1; band < bands; band++)
    {
        unsigned sum = 0;
        for (int x = 1; x < tops.cols; x++)
        {
            sum += tops(band, x);
            tops(band, x) = static_cast<int>(sum + tops(band - 1, x));
        }
    }
    parallelStripes(bands, 1, [&](Range range) {
        for (int band = range.start; band < range.end; band++)
            XFLOW_SIMD(isa, integrate)(bytes, tops[band], integral, rowsOf(band));
    });
}

std::vector<Blob> CpuStages::detect(const Field& integral, const Detection& detection) const
{
    std::vector<Blob> blobs;
    std::mutex mutex;
    const auto found = [&](const Blob& blob) {
        const std::lock_guard<std::mutex> lock(mutex);
        blobs.push_back(blob);
    };
    for (int octave = 0; octave < detection.octaves; octave++)
        runStage("surf detect", Size(integral.size().width, integral.size().height >> octave), 4,
                 [&](Range rows) {
                     XFLOW_SIMD(isa, detect)
                     (integral, detection, octave, rows, found);
                 });
    return blobs;
}

void CpuStages::describe(const Field& integral, std::vector<KeyPoint>& keypoints, bool upright,
                         const Mat& descriptors) const
{
    // Neighbours read the same part of the integral image, so they are described together.
    std::vector<int> order(keypoints.size());
    std::iota(order.begin(), order.end(), 0);
    const auto placeOf = [&](int i) {
        return std::make_pair(cvFloor(keypoints[i].pt.y / 128), keypoints[i].pt.x);
    };
    std::sort(order.begin(), order.end(), [&](int a, int b) { return placeOf(a) < placeOf(b); });
    runStage("surf describe", Size(1, static_cast<int>(order.size())), 2000, [&](Range range) {
        XFLOW_SIMD(isa, describe)
        (integral, keypoints.data(), &order[range.start], range.size(), upright, descriptors);
    });
}

} // namespace cv::xflow::surf

#endif
