// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_TOOLS_ON_DEVICE_HPP
#define OPENCV_XFLOW_TOOLS_ON_DEVICE_HPP

#include "backend/choice.hpp"
#include "backend/transfer.hpp"
#include "frames/image_params.hpp"
#include "opencv2/xflow/flow_tools.hpp"

namespace cv::xflow {

//! The tools' kernels, for images of this depth.
inline Program toolProgram(int depth = CV_32F)
{
    static const KernelFile file = {"flow_tools", BuildOptions()
                                                      .define("BORDER_CONSTANT", BORDER_CONSTANT)
                                                      .define("BORDER_REPLICATE", BORDER_REPLICATE)
                                                      .define("BORDER_REFLECT", BORDER_REFLECT)
                                                      .define("BORDER_WRAP", BORDER_WRAP)};
    return {file,
            BuildOptions()
                .define("CHANNEL", channelType(depth))
                .define("SATURATE", depth == CV_32F ? std::string("convert_float")
                                                    : format("convert_%s_sat_rte", channelType(depth)))};
}

inline const KernelFile& algebraKernels()
{
    static const KernelFile file = {"flow_algebra"};
    return file;
}

/** Runs `job(backend)` if BACKEND_AUTO would take the device, and returns whether that worked.

`probe(flow, result)` calls the tool for the self-check. Its result is scaled so that rounding stays within
the tolerance.
*/
template <typename Probe, typename Job>
bool runToolOnDevice(const char* name, bool hasUMat, const Probe& probe, const Job& job,
                     KeptBackend* kept = nullptr)
{
    const SelfCheck check(name, [&](Backend backend) {
        Mat flow, onHost;
        merge(std::vector<Mat>{probeImage(CV_32F, 0, {}) / 64 - 2, probeImage(CV_32F, 3, {}) / 64 - 2}, flow);
        UMat onDevice;
        probe(flow, backend == BACKEND_CPU ? _OutputArray(onHost) : _OutputArray(onDevice));
        fetchPixels(backend == BACKEND_CPU ? _InputArray(onHost) : _InputArray(onDevice))
            .convertTo(flow, CV_32F, 0.1);
        return flow;
    });
    static std::atomic<bool> hasLogged{false};
    return tryOnDevice(BACKEND_AUTO, hasUMat, hasLogged, [&] {
        KeptBackend fresh;
        job((kept != nullptr ? *kept : fresh).get());
    });
}

//! Has `launch(result)` write an image of its own, as `dst` may overlap an input, and copies that to `dst`.
template <typename Launch>
void launchInto(OpenCLBackend& backend, OutputArray dst, Size size, int type, const Launch& launch)
{
    UMat result;
    backend.device.create(result, size, type);
    launch(result);
    backend.copyOut(result, dst);
    backend.endCall();
}

//! The tools that a stream runs on every pair. One object keeps their kernels and buffers between calls.
class RepeatedTools
{
public:
    explicit RepeatedTools(bool overlapsOtherThreads = false) : overlaps(overlapsOtherThreads) {}

    void findOcclusions(InputArray forward, InputArray backward, OutputArray mask, OutputArray confidence);
    void downscaleFlow(InputArray flow, OutputArray dst, int factor);
    MotionStats measureMotion(InputArray flow);

private:
    template <typename Probe, typename Job>
    bool runOnDevice(const char* name, bool hasUMat, const Probe& probe, const Job& job)
    {
        const auto overlappingJob = [&](OpenCLBackend& backend) {
            backend.device.overlapsOtherThreads = overlaps;
            job(backend);
        };
        return runToolOnDevice(name, hasUMat, probe, overlappingJob, &kept);
    }

    const bool overlaps;
    KeptBackend kept;
    ImageStack maskBuffer, smallerBuffer, tallyBuffer;
};

//! Throws unless downscaleFlow() takes this factor. `name` is for the message.
void checkDownscaleFactor(const char* name, int factor);

inline Size downscaledSize(Size size, int factor)
{
    return {divUp(size.width, factor), divUp(size.height, factor)};
}

} // namespace cv::xflow

#endif
