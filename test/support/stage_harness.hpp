// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_STAGE_HARNESS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_STAGE_HARNESS_HPP

// Runs one test body against every SIMD width and against the kernels. A rig moves the body's Mats to and
// from the layout of its backend.

#include "cpu/threads.hpp"
#include "cpu/plane.hpp"
#include "ocl/device.hpp"
#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/scenes.hpp"

namespace opencv_test {

struct CpuRig
{
    Isa isa;

    template <typename Cpu, typename OpenCL>
    Cpu stages() const
    {
        return Cpu(isa);
    }
    //! An argument as the caller of an algorithm would pass it.
    static Mat image(const Mat& values) { return asRegion(values); }
    //! One of an algorithm's own buffers.
    static Planes field(const Mat& values, int border = 0);
    static Mat fetch(const Planes& field, int channels = 0);
    static Mat fetch(const Mat& image) { return image; }
};

struct OpenCLRig
{
    OpenCLScope scope;
    Device device;

    template <typename Cpu, typename OpenCL>
    OpenCL stages()
    {
        return OpenCL(device);
    }
    static ImageStack image(const Mat& values) { return asDeviceRegion(values); }
    //! Three channels are padded to four.
    static ImageStack field(const Mat& values, int border = 0);
    //! The first `channels`, or all.
    static Mat fetch(const UMat& field, int channels = 0);
};

//! Sizes around the edges of registers, tiles and stripes.
std::vector<Size> awkwardSizes();

void forEachCpuRig(const std::function<void(CpuRig&)>& body);

//! Defines a CPU and an OpenCL test with the body that follows, which has `rig` and a seeded `rng`.
#define STAGE_TEST(Suite, Name)                                                                              \
    template <typename Rig>                                                                                  \
    void check##Name(Rig& rig, RNG rng);                                                                     \
    TEST(Suite, Name##_CPU)                                                                                  \
    {                                                                                                        \
        forEachCpuRig([](CpuRig& rig) { check##Name(rig, RNG(7)); });                                        \
    }                                                                                                        \
    TEST(Suite, Name##_OpenCL)                                                                               \
    {                                                                                                        \
        OpenCLRig rig;                                                                                       \
        check##Name(rig, RNG(7));                                                                            \
    }                                                                                                        \
    template <typename Rig>                                                                                  \
    void check##Name(Rig& rig, RNG rng)

} // namespace opencv_test

#endif
