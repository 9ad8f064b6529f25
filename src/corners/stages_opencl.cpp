// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "corners/stages.hpp"

#include <cstring>

namespace cv::xflow::corners {
namespace {

//! After its BINS counts, the tally has the bits of the strongest response, and those of the least to list.
constexpr int STRONGEST = BINS, LEAST = BINS + 1, TALLY_WORDS = BINS + 2;
constexpr int CUT_ITEMS = 64;

const KernelFile& kernels()
{
    static const KernelFile file = {"corners",
                                    BuildOptions()
                                        .define("MAX_GRADIENT_SIZE", MAX_GRADIENT_SIZE)
                                        .define("BIN_SHIFT", BIN_SHIFT)
                                        .define("BINS", BINS)
                                        .define("STRONGEST", STRONGEST)
                                        .define("LEAST", LEAST)
                                        .define("CUT_ITEMS", CUT_ITEMS),
                                    {Gradient::kernelText(), Response::kernelText()},
                                    true};
    return file;
}

} // namespace

void OpenCLStages::findPeaks(const ImageStack& grey, const ImageStack& mask, const Gradient& gradient,
                             const Response& response)
{
    const Grid grid = Grid::pixels(grey.size());
    device.create(gradients, grey.size(), CV_32FC2);
    device.create(responses, grey.size(), CV_32FC1);
    device.create(tally, Size(TALLY_WORDS, 1), CV_32SC1);
    qualityLevel = response.qualityLevel;
    device.launch(kernels(), "findGradients", grid, reads(grey), isFloat(grey), gradient, writes(gradients),
                  writes(tally));
    device.launch(kernels(), "findResponses", grid, reads(gradients), reads(mask), response,
                  writes(responses), writes(tally));
    device.launch(kernels(), "countPeaks", grid, reads(responses), reads(mask), qualityLevel, writes(tally));
}

std::vector<Peak> OpenCLStages::strongestPeaks(const ImageStack& mask, int count)
{
    // The list's first entry has its length. It is read with the peaks, so there is usually one wait.
    constexpr int MOST_AT_FIRST = 1 << 15;
    for (int room = std::min(count + count / 4 + 64, MOST_AT_FIRST);;)
    {
        device.reuse(list, Size(1, 1 + room), CV_32SC2);
        device.launch(kernels(), "chooseLeast", {Size(1, 1), Size(CUT_ITEMS, 1)}, writes(tally), count,
                      qualityLevel, writes(list));
        device.launch(kernels(), "listPeaks", Grid::pixels(responses.size()), reads(responses), reads(mask),
                      reads(tally), writes(list));
        std::vector<Peak> peaks(list.rows);
        device.download(list, Mat(list.size(), list.type(), peaks.data()));
        int found = 0;
        std::memcpy(&found, peaks.data(), sizeof(found));
        requireSaneAnswer(found >= 0 && found <= responses.size().area());
        if (found > room)
        {
            room = found;
            continue;
        }
        peaks[0] = peaks[found];
        peaks.resize(found);
        for (const Peak& peak : peaks)
            requireSaneAnswer(peak.x < responses.cols && peak.y < responses.rows && peak.response > 0);
        return peaks;
    }
}

} // namespace cv::xflow::corners
