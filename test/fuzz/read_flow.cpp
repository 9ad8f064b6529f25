// SPDX-License-Identifier: Apache-2.0
// The libFuzzer target of each flow-file reader. The program's own extension, as in read.npy, picks the
// reader.
#include "opencv2/xflow/flow_io.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

// libFuzzer fixes the names of its functions.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace {

std::string extension;

void checkField(const cv::Mat& field, int channels)
{
    CV_Assert(!field.empty() && field.type() == CV_32FC(channels) && field.isContinuous());
    const auto* values = field.ptr<float>();
    const size_t count = field.total() * channels;
    for (size_t i = 0; i < count; i++)
        CV_Assert(!std::isinf(values[i]) && std::isnan(values[i]) == std::isnan(values[i - i % channels]));

    if (extension == ".npz")
        return;
    std::vector<uchar> bytes;
    cv::xflow::encodeFlow(extension, field, bytes);
    const cv::Mat again = cv::xflow::decodeFlow(extension, bytes, channels);
    CV_Assert(again.size() == field.size() && std::memcmp(again.data, values, count * sizeof(float)) == 0);
}

uint32_t crcOf(const uint8_t* data, size_t size)
{
    uint32_t crc = ~0U;
    for (size_t i = 0; i < size; i++)
    {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    return ~crc;
}

//! Otherwise libpng would turn nearly every mutation away at the door.
void repairChecksums(uint8_t* png, size_t size)
{
    constexpr size_t signature = 8, framing = 12;
    for (size_t chunk = signature; chunk + framing <= size;)
    {
        size_t length = 0;
        for (int i = 0; i < 4; i++)
            length = length << 8 | png[chunk + i];
        if (length > size - chunk - framing)
            return;
        const uint32_t crc = crcOf(png + chunk + 4, length + 4);
        chunk += length + framing;
        for (int i = 0; i < 4; i++)
            png[chunk - 1 - i] = static_cast<uint8_t>(crc >> 8 * i);
    }
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv)
{
    cv::setNumThreads(0);
    extension = std::filesystem::path(**argv).extension().string();
    CV_Assert(cv::xflow::haveFlowFormat(extension));
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed)
{
    size = LLVMFuzzerMutate(data, size, maxSize);
    if (extension == ".png" && seed % 8 != 0)
        repairChecksums(data, size);
    return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    for (int channels = 1; channels <= 3; channels++)
    {
        if (!cv::xflow::haveFlowFormat(extension, channels))
            continue;
        // The length picks the kind, so that a finding can be repeated.
        const int pngKind = static_cast<int>(size % (cv::xflow::FLOW_PNG_DSEC + 1));
        std::string warning;
        cv::Mat field;
        try
        {
            field = cv::xflow::decodeField(extension, cv::_InputArray(data, static_cast<int>(size)), channels,
                                           pngKind, warning);
        }
        catch (const cv::Exception& error)
        {
            // Anything else, such as an assertion inside OpenCV, is not a refusal that names the cause.
            if (error.code != cv::Error::StsParseError)
                throw;
            continue;
        }
        if (channels == 1)
            CV_Assert(!field.empty() && (field.type() == CV_32FC1 || field.type() == CV_16UC1));
        // A PNG is written only as KITTI's, whose steps are coarser than some.
        else if (extension != ".png" || pngKind <= cv::xflow::FLOW_PNG_TARTANAIR)
            checkField(field, channels);
    }
    return 0;
}
// NOLINTEND(readability-identifier-naming)
