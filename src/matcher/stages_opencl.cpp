// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "matcher/stages.hpp"

namespace cv::xflow::matcher {
namespace {

// As in matcher.cl.
constexpr int TILE_QUERIES = 128, TILE_TRAIN = 64, GROUP_SIZE = 256;
//! The most pairs that one launch of collectPairs returns.
constexpr int CAPACITY = 1 << 18;

Program programFor(const Device& device, const Goal& goal, bool isFiltered)
{
    return {"matcher", BuildOptions()
                           .define("IS_GPU", device.limits().isGpu ? 1 : 0)
                           .define("IS_L1", goal.isL1 ? 1 : 0)
                           .define("FILTERED", isFiltered ? 1 : 0)};
}

//! A column of groups for each tile of queries, with enough groups in it to fill the device.
Grid gridFor(const Device& device, int queries, int trainRows)
{
    const int columns = divUp(queries, TILE_QUERIES);
    const int shares =
        std::clamp(8 * device.limits().computeUnits / columns, 1, divUp(trainRows, TILE_TRAIN));
    return {Size(columns, shares), Size(GROUP_SIZE, 1)};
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
    const Grid grid = gridFor(device, query.rows, train.rows);
    device.reuse(partial, Size(query.rows, grid.groups.height), CV_32SC4);
    device.reuse(best, Size(query.rows, 1), CV_32SC4);
    const UMat none;
    bool hasMore = true;
    for (int done = 0; done < goal.count && hasMore; done += 2)
    {
        const Program program = programFor(device, goal, goal.count > 2 || !mask.empty());
        device.launch(program, "findTwo", grid, reads(query), reads(train), reads(mask),
                      reads(done > 0 ? best : none), goal.bound, writes(partial));
        device.launch(program, "mergeTwo", Grid::tiles(best.size(), Size(64, 1), Size(64, 1)), reads(partial),
                      writes(best));
        // The allocations take about as long as the search, so they are made meanwhile.
        device.flush();
        lists.resize(query.rows);
        for (std::vector<DMatch>& list : lists)
            list.reserve(goal.count);
        const Vec4i* found = fetch(best);
        hasMore = false;
        for (int row = 0; row < query.rows; row++)
        {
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
    // Parts of the distance matrix. One that has too many pairs is cut up and done again.
    std::vector<Rect> blocks = {Rect(0, 0, train.rows, query.rows)};
    while (!blocks.empty())
    {
        const Rect block = blocks.back();
        blocks.pop_back();
        if (int64(block.width) * block.height > INT_MAX)
        {
            split(block, 2, blocks);
            continue;
        }
        int count = 0;
        const Mat counter(1, 1, CV_32SC1, &count);
        device.upload(counter, pairCount);
        device.launch(
            programFor(device, goal, true), "collectPairs", gridFor(device, block.height, block.width),
            reads(query.rowRange(block.y, block.br().y)), reads(train.rowRange(block.x, block.br().x)),
            reads(mask.empty() ? mask : mask(block)), goal.bound, writes(pairCount), writes(pairs));
        device.download(pairCount, counter);
        if (count > CAPACITY)
            split(block, count / CAPACITY + 1, blocks);
        else if (count > 0)
        {
            const Vec4i* found = fetch(pairs.colRange(0, count));
            for (int i = 0; i < count; i++)
            {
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
    fetched.resize(row.cols);
    device.download(row, Mat(row.size(), CV_32SC4, fetched.data()));
    return fetched.data();
}

} // namespace cv::xflow::matcher
