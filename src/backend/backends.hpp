// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_BACKEND_BACKENDS_HPP
#define OPENCV_XFLOW_BACKEND_BACKENDS_HPP

// The two places where an algorithm runs. They have the same members, so that one template drives either.
// They bring arguments to where the stages can reach them, through `staging` images that the caller keeps.

#include "cpu/threads.hpp"
#include "ocl/device.hpp"

namespace cv::xflow {

class CpuBackend
{
public:
    using Image = Mat;
    //! An algorithm's stages for this backend. They are made from hardware().
    template <typename CpuStages, typename OpenCLStages>
    using Stages = CpuStages;

    static Isa hardware() { return availableIsas().back(); }
    static void create(Mat& image, Size size, int type) { image.create(size, type); }
    //! The argument's pixels, in place if possible, with doubles narrowed to floats.
    static Mat input(InputArray array, Mat& staging);
    //! input(), always as a copy in `staging`.
    static void copyInput(InputArray array, Mat& staging);
    //! Creates the output and returns where to write it. That is empty if the output is not wanted.
    static Mat output(OutputArray array, Size size, int type, Mat& staging);
    //! Hands over what was written to the image that output() returned.
    static void deliver(const Mat& written, OutputArray array);
    static void endCall() {}
};

class OpenCLBackend
{
public:
    using Image = UMat;
    template <typename CpuStages, typename OpenCLStages>
    using Stages = OpenCLStages;

    Device& hardware() { return device; }
    void create(UMat& image, Size size, int type) const { device.create(image, size, type); }
    UMat input(InputArray array, UMat& staging);
    void copyInput(InputArray array, UMat& staging);
    UMat output(OutputArray array, Size size, int type, UMat& staging);
    void deliver(const UMat& written, OutputArray array);
    Mat toHost(const UMat& image);

    //! Waits if a kernel may still be using a UMat that borrows a Mat's memory.
    void endCall();

    Device device;

private:
    //! The argument as a UMat that kernels can use in place, or an empty one.
    UMat inPlace(InputArray array);

    bool usesBorrowedMemory = false;
};

//! Throws unless `array` can be made into an image of this size and type.
void checkOutput(OutputArray array, const char* name, Size size, int type);

} // namespace cv::xflow

#endif
