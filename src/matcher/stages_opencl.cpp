// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "matcher/stages.hpp"

#include "ocl/pinned.hpp"

namespace cv::xflow::matcher {
namespace {

//! The queries and train rows of one work-item.
constexpr int BLOCK_H = 8, BLOCK_W = 4;
//! The most pairs that one launch of collectPairs returns.
constexpr int CAPACITY = 1 << 18;

//! A group of `side` x `side` work-items.
struct Tiling
{
    int side;
    bool isL1, isFiltered;

    Program program() const
    {
        static const KernelFile file = {"matcher",
                                        BuildOptions().define("BLOCK_H", BLOCK_H).define("BLOCK_W", BLOCK_W)};
        return {file, BuildOptions()
                          .define("SIDE", side)
                          .define("IS_L1", isL1 ? 1 : 0)
                          .define("FILTERED", isFiltered ? 1 : 0)};
    }
    Size group() const { return {side * side, 1}; }
    //! In the distance matrix, whose rows are the queries.
    Size tile() const { return {side * BLOCK_W, side * BLOCK_H}; }

    //! A column of groups for each tile of queries, with enough groups in it to fill the device.
    Grid gridFor(const Device& device, Size block) const
    {
        const int columns = divUp(block.height, tile().height);
        return {Size(columns, std::clamp(8 * device.limits().computeUnits / columns, 1,
                                         divUp(block.width, tile().width))),
                group()};
    }

    //! The largest part of the distance matrix whose launch takes no more than `work` differences.
    Size largestBlock(Size matrix, int length, int64 work) const
    {
        const int64 pairs = std::max<int64>(work / length, tile().area());
        const int64 width = std::min<int64>(matrix.width, pairs / tile().height);
        return {static_cast<int>(width), static_cast<int>(std::min<int64>(matrix.height, pairs / width))};
    }
};

Tiling chooseTiling(Device& device, const char* kernel, const Goal& goal, bool isFiltered)
{
    const Tiling tilings[] = {{16, goal.isL1, isFiltered}, {8, goal.isL1, isFiltered}};
    return device.firstThatFits(tilings, kernel);
}

float asFloat(int bits)
{
    Cv32suf value;
    value.i = bits;
    return value.f;
}

//! Cuts the longer side into up to `parts`.
void split(Rect block, int parts, std::vector<Rect>& blocks)
{
    const Size piece = block.width > block.height ? Size(divUp(block.width, parts), block.height)
                                                  : Size(block.width, divUp(block.height, parts));
    for (int y = 0; y < block.height; y += piece.height)
        for (int x = 0; x < block.width; x += piece.width)
            blocks.push_back(Rect(block.tl() + Point(x, y), piece) & block);
}

} // namespace

void OpenCLStages::search(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal, int set,
                          Lists& lists)
{
    // When much of the train set is wanted, it is cheaper to fetch every pair than to make a pass for each
    // two.
    const bool isCollected = goal.count > 2 && goal.count > train.rows / 8;
    if (isCollected)
        collect(query, train, mask, goal, set, lists);
    else
        searchInPasses(query, train, mask, goal, set, lists);
    // Passes find the matches of one set in order.
    for (int row = 0; (isCollected || set > 0) && row < query.rows; row++)
        keepNearest(lists[row], goal.count);
}

void OpenCLStages::searchInPasses(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal,
                                  int set, Lists& lists)
{
    const Tiling tiling = chooseTiling(device, "findTwo", goal, goal.count > 2 || !mask.empty());
    const Size block = tiling.largestBlock(Size(train.rows, query.rows), query.cols, launchWork);
    const int shares = tiling.gridFor(device, block).groups.height, slices = divUp(train.rows, block.width);
    device.reuse(partial, Size(query.rows, shares * slices), CV_32SC4);
    device.reuse(best, Size(query.rows, 1), CV_32SC4);
    const auto findTwo = [&](int slice, Range rows, bool isLaterPass) {
        const Range trainRows(0,
                              static_cast<int>(std::min<int64>(int64(slice + 1) * block.width, train.rows)));
        device.launch(tiling.program(), "findTwo",
                      {Size(divUp(rows.size(), tiling.tile().height), shares), tiling.group()},
                      reads(query.rowRange(rows)), reads(train.rowRange(trainRows)),
                      reads(mask.empty() ? mask : mask.rowRange(rows)),
                      reads(isLaterPass ? best.colRange(rows) : UMat()), goal.bound, slice * block.width,
                      writes(partial(Range(slice * shares, (slice + 1) * shares), rows)));
        // The watchdog times all that is submitted together.
        if (block != Size(train.rows, query.rows))
            device.flush();
    };
    bool hasMore = true;
    for (int done = 0; done < goal.count && hasMore; done += 2)
    {
        for (int slice = 0; slice < slices; slice++)
            for (int row = 0; row < query.rows; row += block.height)
                findTwo(slice, Range(row, row + std::min(block.height, query.rows - row)), done > 0);
        device.launch(tiling.program(), "mergeTwo", Grid::tiles(best.size(), Size(64, 1), Size(64, 1)),
                      reads(partial), writes(best));
        // The allocations take about as long as the search, so they are made meanwhile.
        device.flush();
        lists.resize(query.rows);
        for (std::vector<DMatch>& list : lists)
            list.reserve(goal.count);
        const Vec4i* found = fetch(best);
        hasMore = false;
        for (int row = 0; row < query.rows; row++)
        {
            requireSaneAnswer(found[row][1] < train.rows && found[row][3] < train.rows);
            for (int i = 0; i < 2 && done + i < goal.count && found[row][2 * i + 1] >= 0; i++)
                lists[row].emplace_back(row, found[row][2 * i + 1], set, asFloat(found[row][2 * i]));
            hasMore = hasMore || found[row][3] >= 0;
        }
    }
}

void OpenCLStages::collect(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal, int set,
                           Lists& lists)
{
    lists.resize(query.rows);
    device.create(pairs, Size(CAPACITY, 1), CV_32SC4);
    device.create(pairCount, Size(1, 1), CV_32SC1);
    const Tiling tiling = chooseTiling(device, "collectPairs", goal, true);
    const int64 mostPairs = std::clamp<int64>(launchWork / query.cols, tiling.tile().area(), INT_MAX);
    // Parts of the distance matrix. One that finds too many pairs is cut up and done again.
    std::vector<Rect> blocks = {Rect(0, 0, train.rows, query.rows)};
    while (!blocks.empty())
    {
        const Rect block = blocks.back();
        blocks.pop_back();
        if (int64(block.width) * block.height > mostPairs)
        {
            split(block, 2, blocks);
            continue;
        }
        int count = 0;
        const Mat counter(1, 1, CV_32SC1, &count);
        device.upload(counter, pairCount);
        device.launch(tiling.program(), "collectPairs", tiling.gridFor(device, block.size()),
                      reads(query.rowRange(block.y, block.br().y)),
                      reads(train.rowRange(block.x, block.br().x)), reads(mask.empty() ? mask : mask(block)),
                      goal.bound, writes(pairCount), writes(pairs));
        device.download(pairCount, counter);
        requireSaneAnswer(count <= block.area());
        if (count > CAPACITY)
            split(block, count / CAPACITY + 1, blocks);
        else if (count > 0)
        {
            const Vec4i* found = fetch(pairs.colRange(0, count));
            for (int i = 0; i < count; i++)
            {
                requireSaneAnswer(Rect({}, block.size()).contains(Point(found[i][1], found[i][2])));
                const int row = block.y + found[i][2];
                lists[row].emplace_back(row, block.x + found[i][1], set, asFloat(found[i][0]));
                // Trimming as they come keeps the lists from growing into the whole matrix.
                if (lists[row].size() >= 2 * static_cast<size_t>(goal.count))
                    keepNearest(lists[row], goal.count);
            }
        }
    }
}

const Vec4i* OpenCLStages::fetch(const UMat& row)
{
    // A long row is worth the least block that is ever pinned.
    constexpr int leastPinned = MIN_PINNED_BYTES / sizeof(Vec4i);
    const int room = 4 * row.cols >= leastPinned ? std::max(row.cols, leastPinned) : row.cols;
    if (fetched.cols < room)
        fetched = device.createOnHost(Size(room, 1), CV_32SC4);
    device.download(row, fetched.colRange(0, row.cols));
    return fetched.ptr<Vec4i>();
}

} // namespace cv::xflow::matcher
