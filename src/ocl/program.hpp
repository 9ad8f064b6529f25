// SPDX-License-Identifier: Apache-2.0
// How host code names an OpenCL program, and what it tells the compiler about it.

#ifndef OPENCV_XFLOW_OCL_PROGRAM_HPP
#define OPENCV_XFLOW_OCL_PROGRAM_HPP

#include "opencv2/core.hpp"

namespace cv::xflow {

//! Macros for a program's build.
struct BuildOptions
{
    std::string text;

    BuildOptions& define(const char* name, const std::string& value)
    {
        text.append(" -D ").append(name).append("=").append(value);
        return *this;
    }
    BuildOptions& define(const char* name, int value) { return define(name, std::to_string(value)); }
    //! By its bits, which are exact and free of the locale's decimal mark.
    BuildOptions& define(const char* name, float value)
    {
        Cv32suf bits;
        bits.f = value;
        return define(name, "as_float(" + std::to_string(bits.u) + "u)");
    }
};

//! Declares a struct of 32-bit members for C++, and `Name::kernelText()`, which declares it for kernels.
#define XFLOW_KERNEL_STRUCT(Name, ...)                                                                       \
    struct Name                                                                                              \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
        static const char* kernelText() { return "typedef struct {" #__VA_ARGS__ ";} " #Name ";"; }          \
    }

//! A file of src/opencl, and what it shares with the host. common.cl is put in front of it.
struct KernelFile
{
    const char* name; //!< Without the extension.
    BuildOptions constants = {};
    std::vector<const char*> structs = {};   //!< The kernelText() of each.
    bool roundsExactly = false;              //!< In divisions and square roots, where the device can.
    std::vector<const char*> moreFiles = {}; //!< Built with it, as one program.
};

//! One build of a file. The variant holds the macros that depend on the call, such as a type or a tile size.
struct Program
{
    Program(const KernelFile& source, BuildOptions macros = {}) : file(source), variant(std::move(macros)) {}

    const KernelFile& file;
    BuildOptions variant;
};

//! The OpenCL type of a channel of this depth. Doubles reach the kernels as floats.
inline const char* channelType(int depth)
{
    return depth == CV_8U ? "uchar" : depth == CV_16U ? "ushort" : depth == CV_16S ? "short" : "float";
}

} // namespace cv::xflow

#endif
