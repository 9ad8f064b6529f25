// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/masked_pair.hpp"

#include "opencv2/core/utils/logger.hpp"

namespace cv::xflow {

namespace {

thread_local const HoleScope* innermost = nullptr;

} // namespace

HoleScope::HoleScope(Size frameSize, Vec2i frameTypes)
    : size(frameSize), types(frameTypes), outer(std::exchange(innermost, this))
{}

HoleScope::~HoleScope()
{
    innermost = outer;
}

const HoleScope* HoleScope::current()
{
    return innermost;
}

void warnOfEmptyFrame()
{
    CV_LOG_WARNING(nullptr, "xflow: a frame has no valid pixel, so its flow is not measured and is 0");
}

} // namespace cv::xflow
