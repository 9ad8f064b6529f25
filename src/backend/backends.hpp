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
    //! Copies one of the backend's own images.
    static void copyLayers(const Mat& image, Mat& copy) { image.copyTo(copy); }
    //! Creates the output and returns where to write it. That is empty if the output is not wanted.
    static Mat output(OutputArray array, Size size, int type, Mat& staging);
    //! Hands over what was written to the image that output() returned.
    static void deliver(const Mat& written, OutputArray array);
    static void endCall() {}
};

class OpenCLBackend
{
public:
    using Image = ImageStack;
    template <typename CpuStages, typename OpenCLStages>
    using Stages = OpenCLStages;

    Device& hardware() { return device; }
    void create(ImageStack& image, Size size, int type) const { device.create(image, size, type); }
    ImageStack input(InputArray array, ImageStack& staging);
    void copyInput(InputArray array, ImageStack& staging);
    void copyLayers(const ImageStack& image, ImageStack& copy);
    ImageStack output(OutputArray array, Size size, int type, ImageStack& staging);
    void deliver(const UMat& written, OutputArray array);
    //! Creates the output and copies `image` to it.
    void copyOut(const UMat& image, OutputArray array);

    //! Copies images of one size and type to the device's active layers of `stack`, one to each.
    void stackInputs(const std::vector<_InputArray>& arrays, ImageStack& stack);
    //! Creates the outputs, and copies a layer to each.
    void deliverLayers(const ImageStack& stack, const std::vector<_OutputArray>& arrays);

    Mat toHost(const UMat& image);

    //! Waits if a kernel may still be using a UMat that borrows a Mat's memory.
    void endCall();

    Device device;

private:
    //! The argument as a UMat that kernels can use in place, or an empty one.
    UMat inPlace(InputArray array);

    //! `array.create`, in pinned memory if it is a Mat that needs new memory and does not say from where.
    void createOutput(OutputArray array, Size size, int type) const;

    bool usesBorrowedMemory = false;
};

//! An OpenCLBackend that keeps its kernels between calls, and follows the calling thread's queue.
class KeptBackend
{
public:
    OpenCLBackend& get();

private:
    std::unique_ptr<OpenCLBackend> current;
};

//! Whether `array` is a Mat that may be given other memory, as it has no fixed size and no allocator of its
//! own.
bool takesAnyMemory(OutputArray array);

//! Throws unless `array` can be made into an image of this size and type.
void checkOutput(OutputArray array, const char* name, Size size, int type);

} // namespace cv::xflow

#endif
