// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#include "opencv2/core/utils/filesystem.hpp"
#include "opencv2/video.hpp"

namespace opencv_test {
namespace {

//! Where OpenCV's DIS medium, there and back, misses by more than a pixel or leaves the frame.
Mat plainCheck(const FlowCase& pair)
{
    Mat2f forward, backward, back;
    DISOpticalFlow::create(DISOpticalFlow::PRESET_MEDIUM)->calc(pair.frame0, pair.frame1, forward);
    DISOpticalFlow::create(DISOpticalFlow::PRESET_MEDIUM)->calc(pair.frame1, pair.frame0, backward);
    warpByFlow(backward, forward, back);
    Mat mask(forward.size(), CV_8U);
    for (int y = 0; y < mask.rows; y++)
    {
        for (int x = 0; x < mask.cols; x++)
        {
            const bool leaves =
                !Rect(Point(), mask.size()).contains(Point(Point2f(x, y) + Point2f(forward(y, x))));
            mask.at<uchar>(y, x) = leaves || cv::norm(forward(y, x) + back(y, x)) > 1 ? 255 : 0;
        }
    }
    return mask;
}

Mat ourCheck(const FlowCase& pair)
{
    Mat forward, backward, mask;
    DISFlow::create(DISFlow::PRESET_MEDIUM)->calcBidirectional(pair.frame0, pair.frame1, forward, backward);
    findOcclusions(forward, backward, mask);
    return mask;
}

TEST(Accuracy, Occlusions)
{
    const std::string table = "Occlusions, F1";
    for (const bool isPeer : {true, false})
    {
        const char* column = isPeer ? "1 px check on OpenCV's DIS medium" : "findOcclusions on DIS medium";
        std::vector<double> scores;
        Vec2d pooled;
        for (const FlowCase& pair : readFlowCases())
        {
            const std::string path = folderFrom("XFLOW_DATA") + "/" + pair.name + "/occlusions.png";
            if (!cv::utils::fs::exists(path))
                continue;
            const Mat truth = readGrey(path) > 0, mask = isPeer ? plainCheck(pair) : ourCheck(pair);
            const Vec2d counts(2 * countNonZero(mask & truth), countNonZero(mask) + countNonZero(truth));
            pooled += counts;
            scores.push_back(counts[0] / counts[1]);
            report(table, pair.name, column, cv::format("%.3f", scores.back()));
        }
        if (scores.empty())
            throw SkipTestException("no case has occlusions.png");
        report(table, "mean", column, cv::format("%.3f", cv::mean(scores)[0]));
        report(table, "pooled", column, cv::format("%.3f", pooled[0] / pooled[1]));
    }
}

} // namespace
} // namespace opencv_test
