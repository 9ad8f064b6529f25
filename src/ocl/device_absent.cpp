// SPDX-License-Identifier: Apache-2.0
// The launcher in an OpenCV without OpenCL. No Device can be made, so only the constructor is ever reached.
#include "precomp.hpp"

#include "ocl/device.hpp"
#include "ocl/pinned.hpp"

#ifndef HAVE_OPENCL

namespace cv::xflow {

struct Device::State
{
};

Device::Device()
{
    throwDeviceError(Error::OpenCLInitError, "OpenCL is not available: this OpenCV was built without it");
}

Device::~Device() = default;

// clang-format off
bool Device::isCurrent() const { return false; }
void Device::followQueue() {}
bool Device::canAddress(const UMat&) const { return false; }
void Device::create(UMat&, Size, int) const {}
void Device::create(ImageStack&, Size, int) const {}
void Device::reuse(ImageStack&, Size, int, int) const {}
Mat Device::createOnHost(Size, int) const { return {}; }
void Device::upload(const Mat&, const UMat&) {}
void Device::download(const UMat&, const Mat&) {}
void Device::copy(const UMat&, const UMat&) {}
void Device::roundTrip(const Mat&, const UMat&, const std::function<void()>&) {}
void Device::downloadLayers(const ImageStack&, const std::vector<std::pair<int, Mat>>&) {}
void Device::copyToLayers(const std::vector<LayerCopy>&, const ImageStack&) {}
void Device::copyFromLayers(const ImageStack&, const std::vector<LayerCopy>&) {}
void Device::flush() {}
void Device::finish() {}
bool Device::isUnderCheck(const Program&, const char*) { return false; }
int Device::findFit(int, const char*, const std::function<std::pair<Program, Size>(int)>&) { return 0; }
void Device::select(const Program&, const char*) {}
void Device::addBytes(const void*, size_t) {}
void Device::addArgument(const ImageArgument&) {}
void Device::enqueue(const Grid&, int) {}
bool isPinned(const Mat&) { return false; }
void releaseIdlePinnedMemory() {}
// clang-format on

} // namespace cv::xflow

#endif
