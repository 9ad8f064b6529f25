// SPDX-License-Identifier: Apache-2.0
// Farneback's stages on both backends. test/reference/farneback.cpp says what each computes.
#ifndef OPENCV_XFLOW_FARNEBACK_STAGES_HPP
#define OPENCV_XFLOW_FARNEBACK_STAGES_HPP

#include "cpu/threads.hpp"
#include "farneback/polynomials.hpp"
#include "ocl/device.hpp"

namespace cv::xflow::farneback {

//! A flow is CV_32FC2, and the caller gives it its size.
class CpuStages
{
public:
    using Level = Planes;
    using Polynomials = CpuPolynomials;

    explicit CpuStages(Isa instructions) : isa(instructions) {}

    static Mat cornerOf(const Mat& image, Size size) { return image(Rect(Point(), size)); }

    //! Blurs a grey frame, and resizes it bilinearly.
    void shrink(const Mat& grey, const Window& blur, Size size, Level& level) const;
    void fitPolynomials(const Level& level, const Filters& filters, Polynomials& polynomials) const;
    //! The mean of the guess's known vectors under each pixel, times `gain`. Without any it is no motion.
    static void startFlow(const Mat& guess, float gain, const Mat& flow);
    void enlargeFlow(const Mat& coarse, float gain, const Mat& flow) const;
    void iterate(const Polynomials& first, const Polynomials& second, const Mat& flow, const Window& window,
                 float damping, const Mat& next) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    using Level = ImageStack;
    //! Five values a pixel, as four and one, so that a work-item reads them in two loads.
    struct Polynomials
    {
        ImageStack four, fifth;
    };

    explicit OpenCLStages(Device& hardware) : device(hardware) {}

    static ImageStack cornerOf(const ImageStack& image, Size size)
    {
        return image.region(Rect(Point(), size));
    }

    void shrink(const ImageStack& grey, const Window& blur, Size size, Level& level);
    void fitPolynomials(const Level& level, const Filters& filters, Polynomials& polynomials) const;
    void startFlow(const ImageStack& guess, float gain, const ImageStack& flow) const;
    void enlargeFlow(const ImageStack& coarse, float gain, const ImageStack& flow) const;
    void iterate(const Polynomials& first, const Polynomials& second, const ImageStack& flow,
                 const Window& window, float damping, const ImageStack& next);

private:
    void allocate(Polynomials& values, Size size) const;

    Device& device;
    ImageStack shrunkColumns;
    Polynomials rowSums;
};

} // namespace cv::xflow::farneback

#endif
