// SPDX-License-Identifier: Apache-2.0
#include "frame_limits.hpp"

#include <opencv2/xflow.hpp>

namespace app {
namespace {

constexpr int MAX_SIDE = cv::xflow::MAX_FRAME_SIDE, MAX_PIXELS = cv::xflow::MAX_FRAME_PIXELS;

thread_local bool isLimited = false;

class LimitingAllocator : public cv::MatAllocator
{
public:
    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                           cv::AccessFlag access, cv::UMatUsageFlags usage) const override
    {
        // Some decoders keep a file's bytes in one long row.
        if (isLimited && dims == 2 && sizes[0] > 1 && sizes[1] > 1)
            requireFrameLimits(sizes[1], sizes[0]);
        return standard_->allocate(dims, sizes, type, data, step, access, usage);
    }

    bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override
    {
        return standard_->allocate(data, access, usage);
    }

    void deallocate(cv::UMatData* data) const override { standard_->deallocate(data); }

private:
    const cv::MatAllocator* standard_ = cv::Mat::getStdAllocator();
};

} // namespace

void requireFrameLimits(double width, double height)
{
    if (width > MAX_SIDE || height > MAX_SIDE || width * height > MAX_PIXELS)
        throw std::runtime_error(cv::format("the size is %.0fx%.0f, but ", width, height) +
                                 describeFrameLimits());
}

std::string describeFrameLimits()
{
    return cv::format("the limit is %d pixels a side and %d in all", MAX_SIDE, MAX_PIXELS);
}

void installFrameLimits()
{
    // Never destroyed, as Mats are made until the process ends.
    static auto* const allocator = new LimitingAllocator;
    cv::Mat::setDefaultAllocator(allocator);
}

LimitedAllocation::LimitedAllocation()
{
    isLimited = true;
}

LimitedAllocation::~LimitedAllocation()
{
    isLimited = false;
}

} // namespace app
