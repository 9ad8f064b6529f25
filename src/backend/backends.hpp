// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_BACKEND_BACKENDS_HPP
#define OPENCV_XFLOW_BACKEND_BACKENDS_HPP

// Getting arguments to where an algorithm runs, and results back. HostSide and DeviceSide have the same
// members, so that one template drives either. Each argument has its own `staging` image, kept between calls.

#include "cpu/threads.hpp"
#include "frames/grey.hpp"

namespace cv::xflow {

class HostSide
{
public:
    using Image = Mat;

    //! The argument's pixels, with doubles narrowed to floats.
    static Mat input(InputArray array, Mat& staging);
    //! input(), always in `staging`.
    static void copyInput(InputArray array, Mat& staging);
    //! Creates the output and returns where to write it.
    static Mat output(OutputArray array, Size size, int type, Mat& staging);
    //! Hands over what was written to the image that output() returned.
    static void deliver(const Mat& written, OutputArray array);
    static Mat toHost(const Mat& image) { return image; }

    HostGrey grey;
};

class DeviceSide
{
public:
    using Image = UMat;

    UMat input(InputArray array, UMat& staging);
    void copyInput(InputArray array, UMat& staging);
    UMat output(OutputArray array, Size size, int type, UMat& staging);
    void deliver(const UMat& written, OutputArray array);
    Mat toHost(const UMat& image);

    //! Ends a call: waits if a kernel may still be using a UMat that borrows a Mat's memory.
    void settle();

    Device device;
    DeviceGrey grey{device};

private:
    //! The argument as a UMat that kernels can use in place, or an empty one.
    UMat inPlace(InputArray array);

    bool usesBorrowedMemory = false;
};

//! An algorithm's stages for a side.
template <typename CpuStages, typename OpenCLStages>
CpuStages stagesFor(HostSide& /*side*/)
{
    return CpuStages(availableIsas().back());
}

template <typename CpuStages, typename OpenCLStages>
OpenCLStages stagesFor(DeviceSide& side)
{
    return OpenCLStages(side.device);
}

template <typename Side, typename CpuStages, typename OpenCLStages>
using StagesOf = std::conditional_t<std::is_same_v<Side, HostSide>, CpuStages, OpenCLStages>;

//! Throws unless `array` can be made into an image of this size and type.
void checkOutput(OutputArray array, const char* name, Size size, int type);

} // namespace cv::xflow

#endif
