// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/layered.hpp"

#include <map>
#include <tuple>

namespace cv::xflow {

std::vector<Chunk> cutIntoChunks(const Batch& batch, const std::function<int(Size)>& longest)
{
    std::map<std::tuple<int, int, int, int>, Chunk> groups;
    for (const Batch::Pair& pair : batch.pairs)
    {
        const Batch::Input& first = batch.frames[pair.from];
        groups[{first.size.width, first.size.height, first.type, batch.frames[pair.to].type}].push_back(pair);
    }
    std::vector<Chunk> chunks;
    for (const auto& [kind, pairs] : groups)
    {
        // No chunk is longer than the one before, so the first one's buffers serve them all.
        const int limit = longest(Size(std::get<0>(kind), std::get<1>(kind)));
        for (auto next = pairs.begin(); next != pairs.end();)
        {
            const int left = static_cast<int>(pairs.end() - next), length = divUp(left, divUp(left, limit));
            chunks.emplace_back(next, next + length);
            next += length;
        }
    }
    return chunks;
}

int64 chunkPixelsFor(const DeviceLimits& limits)
{
    // No preset's working memory is more than this. Three quarters of the device's memory are left to others.
    constexpr int BYTES_PER_PIXEL = 128;
    return static_cast<int64>(limits.memory / 4 / BYTES_PER_PIXEL);
}

} // namespace cv::xflow
