// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/batch.hpp"

#include <algorithm>

namespace cv::xflow {
namespace {

bool isListOfMats(InputArray list)
{
    return list.isMatVector() || list.kind() == _InputArray::STD_ARRAY_MAT;
}

int lengthOf(InputArray list)
{
    return static_cast<int>(list.total());
}

std::pair<const void*, size_t> startOf(const Mat& image)
{
    return {image.data, 0};
}

std::pair<const void*, size_t> startOf(const UMat& image)
{
    return {image.u, image.offset};
}

//! `std::vector<Mat>(count, flow)` has one image many times over, and each pair needs its own.
template <typename Image>
void attach(Image* flows, bool areGuesses, std::vector<Batch::Pair>& pairs)
{
    std::vector<std::pair<std::pair<const void*, size_t>, size_t>> starts;
    starts.reserve(pairs.size());
    for (size_t i = 0; i < pairs.size(); i++)
    {
        pairs[i].flow = flows[i];
        starts.emplace_back(startOf(flows[i]), i);
    }
    std::sort(starts.begin(), starts.end());
    for (size_t i = 1; i < starts.size(); i++)
    {
        Image& flow = flows[starts[i].second];
        if (starts[i].first != starts[i - 1].first || flow.empty())
            continue;
        if (areGuesses)
            flow = flow.clone();
        else
            flow.release();
    }
}

} // namespace

bool Batch::hasUMat() const
{
    return std::any_of(pairs.begin(), pairs.end(), [&](const Pair& pair) {
        return frames[pair.from].image.isUMat() || frames[pair.to].image.isUMat() || pair.flow.isUMat();
    });
}

bool Batch::hasMask() const
{
    return std::any_of(frames.begin(), frames.end(), [](const Input& frame) { return !frame.mask.empty(); });
}

bool Batch::canShareFrames(const Pair& pair, const ImageParams& params) const
{
    // Doubles are narrowed to floats first.
    const auto isMeasured = [&](int frame) {
        const int depth = CV_MAT_DEPTH(frames[frame].type);
        return params.isMeasured(depth == CV_64F ? CV_32F : depth);
    };
    return gap > 0 && !isMeasured(pair.from) && !isMeasured(pair.to);
}

uint64 newVideoNumber()
{
    static std::atomic<uint64> last{0};
    return ++last;
}

int pairsAtOnce(Size frame)
{
    constexpr int PIXELS = 1 << 23;
    return std::clamp(PIXELS / frame.area(), 1, MAX_LAYERS);
}

BatchArguments::BatchArguments(InputArrayOfArrays I0, InputArrayOfArrays I1)
{
    const int count = addFrames(I0, "I0", lists[0]), others = addFrames(I1, "I1", lists[1]);
    if (count != others)
        CV_Error(Error::StsUnmatchedSizes,
                 format("I0 has %d frames but I1 has %d; they must have as many", count, others));
    for (int i = 0; i < count; i++)
        addPair(i, count + i, "I0", i, "I1", i);
}

BatchArguments::BatchArguments(InputArrayOfArrays frames, int gap)
{
    if (gap < 1)
        refuseValue("gap", gap, "at least 1");
    const int count = addFrames(frames, "frames", lists[0]);
    for (int i = 0; i < count - gap; i++)
        addPair(i, i + gap, "frames", i, "frames", i + gap);
    batch.gap = gap;
    batch.name = {newVideoNumber(), 0};
}

int BatchArguments::addFrames(InputArrayOfArrays list, const char* name, Headers& headers)
{
    const auto add = [&](const auto& images) {
        for (size_t i = 0; i < images.size(); i++)
        {
            const auto& image = images[i];
            const Size size(image.cols, image.rows);
            // A frame of the size and type of the one before needs no check, which would delay a GPU's start.
            if (i == 0 || image.dims != 2 || size != batch.frames.back().size ||
                image.type() != batch.frames.back().type)
                checkImage(image, format("%s[%d]", name, static_cast<int>(i)).c_str());
            batch.frames.push_back({image, size, image.type()});
        }
        return static_cast<int>(images.size());
    };
    if (list.isUMatVector())
    {
        list.getUMatVector(headers.onDevice);
        return add(headers.onDevice);
    }
    if (!isListOfMats(list) && list.kind() != _InputArray::NONE)
        CV_Error(Error::StsBadArg, format("%s must be a vector of Mats or of UMats", name));
    list.getMatVector(headers.onHost);
    return add(headers.onHost);
}

void BatchArguments::addPair(int from, int to, const char* fromName, int fromIndex, const char* toName,
                             int toIndex)
{
    const Batch::Input &first = batch.frames[from], &second = batch.frames[to];
    if (first.size != second.size)
        checkSameSize(first.image, format("%s[%d]", fromName, fromIndex).c_str(), second.image,
                      format("%s[%d]", toName, toIndex).c_str());
    batch.pairs.push_back({from, to, {}});
}

const Batch& BatchArguments::attachFlows(OutputArrayOfArrays flows, bool areGuesses)
{
    const int count = static_cast<int>(batch.pairs.size());
    if (!isListOfMats(flows) && !flows.isUMatVector())
        CV_Error(Error::StsBadArg, "flows must be a vector of Mats or of UMats");
    if ((flows.fixedType() && CV_MAT_TYPE(flows.getFlags()) != CV_32FC2) ||
        ((flows.fixedSize() || flows.kind() == _InputArray::STD_ARRAY_MAT) && lengthOf(flows) != count))
        CV_Error(Error::StsBadArg,
                 format("flows is fixed in its type or length; it must be able to hold %d CV_32FC2 images",
                        count));
    for (int i = 0; areGuesses && i < std::min(count, lengthOf(flows)); i++)
        checkGuess(flows.isUMatVector() ? _InputArray(flows.getUMatRef(i)) : _InputArray(flows.getMatRef(i)),
                   format("flows[%d]", i).c_str(), batch.frames[batch.pairs[i].from].size);

    batch.flowsMayBeGuesses = areGuesses;
    if (count == 0 && lengthOf(flows) > 0)
        flows.release();
    if (count == 0)
        return batch;
    flows.create(count, 1, CV_32FC2);
    if (flows.isUMatVector())
        attach(&flows.getUMatRef(0), areGuesses, batch.pairs);
    else
        attach(&flows.getMatRef(0), areGuesses, batch.pairs);
    return batch;
}

void checkGuess(InputArray flow, const char* name, Size size)
{
    if (!flow.empty() && (flow.dims() > 2 || flow.size() != size || flow.type() != CV_32FC2))
        CV_Error(Error::StsBadArg,
                 format("the guess in %s is %s of %dx%d; it must be CV_32FC2 of %dx%d, or empty", name,
                        typeToString(flow.type()).c_str(), flow.cols(), flow.rows(), size.width,
                        size.height));
}

} // namespace cv::xflow
