// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tools/flow_field.hpp"

#include "backend/transfer.hpp"

#include <algorithm>

namespace cv::xflow {

void checkTwoDimensions(InputArray array, const char* name)
{
    if (array.dims() > 2)
        CV_Error_(Error::StsBadArg, ("%s has %d dimensions, but must have 2", name, array.dims()));
}

void checkField(InputArray flow, const char* name, int channels)
{
    if (flow.empty())
        CV_Error_(Error::StsBadArg, ("%s is empty", name));
    checkTwoDimensions(flow, name);
    if (flow.type() != CV_32FC(channels) && flow.type() != CV_64FC(channels))
        CV_Error_(Error::StsUnsupportedFormat, ("%s is %s, but must be CV_32FC%d or CV_64FC%d", name,
                                                typeToString(flow.type()).c_str(), channels, channels));
}

bool hasUnknown(const Mat& field)
{
    const int length = field.cols * field.channels();
    int found = 0;
    for (int y = 0; y < field.rows && found == 0; y++)
    {
        const float* components = field.ptr<float>(y);
        for (int i = 0; i < length; i++)
            found |= isKnown(components[i]) ? 0 : 1;
    }
    return found != 0;
}

double longestLength(const Mat& flow)
{
    std::vector<double> longestInRow(flow.rows);
    forEachRowInParallel(flow.size(), [&](int y) {
        const Vec2f* row = flow.ptr<Vec2f>(y);
        double longest = 0;
        for (int x = 0; x < flow.cols; x++)
            if (isKnown(row[x]))
                longest = std::max(longest, lengthOf(row[x]));
        longestInRow[y] = longest;
    });
    return *std::max_element(longestInRow.begin(), longestInRow.end());
}

Mat flowField(InputArray flow, const char* name, int channels)
{
    checkField(flow, name, channels);
    if (flow.depth() == CV_32F)
        return fetchPixels(flow);
    Mat converted;
    fetchPixels(flow).convertTo(converted, CV_32F);
    return converted;
}

} // namespace cv::xflow
