// SPDX-License-Identifier: Apache-2.0
// Runs a batch on the device. Pairs of one size and type are cut into chunks, and a chunk's pairs are the
// layers of one estimate, so they share its launches.

#ifndef OPENCV_XFLOW_DRIVER_LAYERED_HPP
#define OPENCV_XFLOW_DRIVER_LAYERED_HPP

#include "driver/pair_by_pair.hpp"

#include <algorithm>

namespace cv::xflow {

using Chunk = std::vector<Batch::Pair>;

//! Chunks of about equal length, each of at most `longest(size of its frames)` pairs.
std::vector<Chunk> cutIntoChunks(const Batch& batch, const std::function<int(Size)>& longest);

//! The most pixels that a chunk may have on this device.
int64 chunkPixelsFor(const DeviceLimits& limits);

template <typename Work>
class Layered
{
public:
    Layered(Work& workspace, const Batch& pairs)
        : work(workspace), device(workspace.backend.device), batch(pairs)
    {}

    //! Returns false, with no flow made, if a frame may have holes.
    bool run(const Chunk& chunk)
    {
        const int count = static_cast<int>(chunk.size());
        bool isWhole = false;
        if (isSequence(chunk))
        {
            prepareSequence(chunk.front().from, count + batch.gap);
            auto later = work.prepared[0].pyramid;
            for (ImageStack& level : later.levels)
                level = level.from(batch.gap);
            isWhole = !work.prepared[0].mayHaveHoles;
            if (isWhole)
                estimate(chunk, later);
        }
        else
        {
            device.setLayers(Range(0, count));
            isWhole = !work.preparePyramids({{stack(0, [&](int i) { return chunk[i].from; })},
                                             {stack(1, [&](int i) { return chunk[i].to; })}},
                                            false);
            if (isWhole)
                estimate(chunk, work.prepared[1].pyramid);
        }
        device.setLayers(Range(0, 1));
        return isWhole;
    }

private:
    //! Whether one stack of consecutive frames can serve as both the first and the second frames.
    bool isSequence(const Chunk& chunk) const
    {
        const Batch::Pair& first = chunk.front();
        const int count = static_cast<int>(chunk.size());
        return batch.canShareFrames(first, work.params) && batch.gap <= count &&
               chunk.back().from == first.from + count - 1 &&
               batch.frames[first.from].type == batch.frames[first.to].type;
    }

    //! Leaves `count` frames in the layers of `prepared[0]`. If the chunk before ended with the first `gap`
    //! of them, those are moved to the front and not prepared again.
    void prepareSequence(int first, int count)
    {
        auto& held = work.prepared[0];
        const int gap = batch.gap, tail = held.layers - gap;
        const auto& levels = held.pyramid.levels;
        const bool continues =
            tail >= gap && !held.mayHaveHoles && (held.name + tail).isSameAs(batch.name + first) &&
            std::all_of(levels.begin(), levels.end(),
                        [&](const ImageStack& level) { return level.empty() || level.hasRoomFor(count); });
        for (size_t i = 0; continues && i < levels.size(); i++)
        {
            std::vector<LayerCopy> copies;
            for (int layer = 0; layer < gap && !levels[i].empty(); layer++)
                copies.push_back({levels[i].from(tail + layer), layer});
            device.copyToLayers(copies, levels[i]);
        }
        device.setLayers(Range(continues ? gap : 0, count));
        work.prepareAlone({stack(0, [&](int layer) { return first + layer; })}, held);
        held.name = batch.name + first;
        held.layers = count;
    }

    //! Puts frame `frameOf(layer)` in each active layer.
    template <typename FrameOf>
    ImageStack stack(int staging, const FrameOf& frameOf)
    {
        std::vector<_InputArray> images;
        images.reserve(device.layers().size());
        for (int layer = device.layers().start; layer < device.layers().end; layer++)
            images.push_back(batch.frames[frameOf(layer)].image);
        work.backend.stackInputs(images, work.pair[staging].image);
        return work.pair[staging].image;
    }

    template <typename Pyramid>
    void estimate(const Chunk& chunk, const Pyramid& to)
    {
        device.setLayers(Range(0, static_cast<int>(chunk.size())));
        device.create(work.flow, batch.frames[chunk.front().from].size, CV_32FC2);
        work.engine.estimate(work.prepared[0].pyramid, to, {}, work.flow);
        // The device works while the outputs are made.
        device.flush();
        std::vector<_OutputArray> flows;
        flows.reserve(chunk.size());
        for (const Batch::Pair& pair : chunk)
            flows.push_back(pair.flow);
        work.backend.deliverLayers(work.flow, flows);
    }

    Work& work;
    Device& device;
    const Batch& batch;
};

//! What the device is working on, for the self-check and for the caller to read after a failure.
struct Progress
{
    Size frameSize;
    int64 chunkPixels = 0; //!< 0 if pairs run singly.
};

//! Runs the batch in chunks of at most `maxPixels`.
template <typename Work>
void runOnDevice(Work& work, const Batch& batch, int64 maxPixels, Progress& progress)
{
    const auto longest = [&](Size size) {
        const int64 pixels = std::min(maxPixels, chunkPixelsFor(work.backend.device.limits()));
        return static_cast<int>(std::clamp<int64>(pixels / size.area(), 1, pairsAtOnce(size)));
    };
    Chunk alone;
    for (const Chunk& chunk : cutIntoChunks(batch, longest))
    {
        const Size size = batch.frames[chunk.front().from].size;
        progress = {size, size.area() * static_cast<int64>(chunk.size())};
        if (longest(size) == 1 || (!batch.isCancelled() && !Layered<Work>(work, batch).run(chunk)))
            alone.insert(alone.end(), chunk.begin(), chunk.end());
    }
    if (alone.empty())
        return;
    progress = {batch.frames[alone.front().from].size, 0};
    Batch rest = batch;
    rest.pairs = alone;
    runPairByPair(work, rest, 1);
}

} // namespace cv::xflow

#endif
