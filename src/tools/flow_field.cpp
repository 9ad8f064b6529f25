// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tools/flow_field.hpp"

namespace cv::xflow {

Mat flowField(InputArray flow, const char* name, int channels)
{
    if (flow.empty())
        CV_Error_(Error::StsBadArg, ("%s is empty", name));
    if (flow.dims() > 2)
        CV_Error_(Error::StsBadArg, ("%s has %d dimensions, but must have 2", name, flow.dims()));
    if (flow.type() == CV_32FC(channels))
        return flow.getMat();
    if (flow.type() != CV_64FC(channels))
        CV_Error_(Error::StsUnsupportedFormat, ("%s is %s, but must be CV_32FC%d or CV_64FC%d", name,
                                                typeToString(flow.type()).c_str(), channels, channels));
    Mat converted;
    flow.getMat().convertTo(converted, CV_32F);
    return converted;
}

void checkSameSize(InputArray a, const char* nameA, InputArray b, const char* nameB)
{
    if (a.dims() > 2 || b.dims() > 2)
        CV_Error_(Error::StsBadArg, ("%s and %s must have 2 dimensions", nameA, nameB));
    const Size sizeA = a.size(), sizeB = b.size();
    if (sizeA != sizeB)
        CV_Error_(Error::StsUnmatchedSizes,
                  ("%s is %dx%d and %s is %dx%d, but they must have the same size", nameA, sizeA.width,
                   sizeA.height, nameB, sizeB.width, sizeB.height));
}

} // namespace cv::xflow
