// SPDX-License-Identifier: Apache-2.0
#include "video/pipeline.hpp"

#include "messages.hpp"
#include "video/lane.hpp"

namespace app {
namespace {

//! While one clip is opened or drained, the others keep a GPU busy.
constexpr int GPU_LANES = 4;

void reportStages(const Workshop& workshop)
{
    const auto line = [&](const char* name, const BusyTime& busy, int threads) {
        if (busy.seconds() > 0)
            report(cv::format("%-8s busy %8.3f s on %2d thread(s): %9.1f a second alone", name,
                              busy.seconds(), threads, workshop.progress.items() * threads / busy.seconds()));
    };
    line("read", workshop.readTime, workshop.lanes);
    line("decode", workshop.decodeTime, workshop.threads);
    line("compute", workshop.computeTime, workshop.lanes);
    line("write", workshop.writeTime, workshop.threads);
    line("append", workshop.appendTime, workshop.lanes);
}

} // namespace

Options pipelineOptions()
{
    return {{"--workers", "N", "the inputs to work on at once (default: 4 with a GPU, or else 1)"},
            {"--verbose", "", "print how busy each stage was", "-v"}};
}

PipelineSettings::PipelineSettings(const Arguments& arguments)
    : workers(arguments.has("--workers") ? parseInteger("--workers", arguments.get("--workers"), 1, 1024)
                                         : 0),
      isVerbose(arguments.has("--verbose"))
{}

void runPipeline(const Job& job, const PipelineSettings& settings)
{
    if (job.clips.empty())
        return report("nothing to do");
    const int usual = job.backend == cv::xflow::BACKEND_CPU ? 1 : GPU_LANES;
    const int lanes =
        static_cast<int>(std::min<size_t>(settings.workers > 0 ? settings.workers : usual, job.clips.size()));

    Workshop workshop(job, lanes);
    {
        Stage readers(lanes, lanes);
        std::vector<std::shared_future<void>> outcomes(lanes);
        for (int lane = 0; lane < lanes; lane++)
            outcomes[lane] = readers.submit([&, lane] { runLane(workshop, lane); });
        for (const std::shared_future<void>& outcome : outcomes)
            outcome.get();
    }

    report(workshop.progress.finish() + ", on " +
           (workshop.hasUsedDevice ? "opencl (" + workshop.context.getDevice().name() + ")"
                                   : std::string("cpu")));
    if (settings.isVerbose)
        reportStages(workshop);
    if (workshop.failures > 0)
        throw std::runtime_error(
            cv::format("%zu of %zu input(s) failed", workshop.failures.load(), job.clips.size()));
}

} // namespace app
