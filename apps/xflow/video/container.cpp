// SPDX-License-Identifier: Apache-2.0
#include "video/container.hpp"

#include "file_bytes.hpp"

namespace app {
namespace {

//! The length of the part that starts at `offset`, with its header. 0 if it states none.
using PartLength = uint64_t (*)(FileBytes& file, uint64_t offset);

uint64_t mp4Box(FileBytes& file, uint64_t offset)
{
    const uint64_t length = file.bigEndian(offset, 4);
    return length == 1 ? file.bigEndian(offset + 8, 8) : length;
}

uint64_t riffChunk(FileBytes& file, uint64_t offset)
{
    const uint64_t length = file.littleEndian(offset + 4, 4);
    return file.text(offset, 4) != "RIFF" || length == UINT32_MAX ? 0 : 8 + length;
}

//! The leading zeros of the size's first byte give its width, and all ones mean that it is unknown.
uint64_t matroskaElement(FileBytes& file, uint64_t offset)
{
    const uint64_t first = file.bigEndian(offset + 4, 1);
    int width = 1;
    while (width < 8 && first >> (8 - width) == 0)
        width++;
    const uint64_t ones = (uint64_t{1} << (7 * width)) - 1, length = file.bigEndian(offset + 4, width) & ones;
    return length == ones ? 0 : 4 + width + length;
}

uint64_t asfObject(FileBytes& file, uint64_t offset)
{
    return file.littleEndian(offset + 16, 8);
}

//! The header and each tag are followed by four bytes.
uint64_t flvTag(FileBytes& file, uint64_t offset)
{
    return 4 + (offset == 0 ? file.bigEndian(5, 4) : 11 + file.bigEndian(offset + 1, 3));
}

//! Null for other containers, whose stated length mostly comes from their last time stamp.
PartLength partLengthOf(FileBytes& file)
{
    const std::string magic = file.text(0, 4), box = file.text(4, 4);
    if (box == "ftyp" || box == "moov" || box == "mdat" || box == "wide" || box == "free")
        return mp4Box;
    if (magic == "RIFF")
        return riffChunk;
    if (magic == "\x1a\x45\xdf\xa3")
        return matroskaElement;
    if (magic == "\x30\x26\xb2\x75")
        return asfObject;
    return magic == "FLV\x01" ? flvTag : nullptr;
}

bool endsInZeros(FileBytes& file)
{
    constexpr size_t tail = 4096;
    return file.size() > tail && file.text(file.size() - tail, tail) == std::string(tail, '\0');
}

} // namespace

bool isTruncatedVideo(const std::filesystem::path& path)
{
    FileBytes file(path);
    const PartLength partLength = partLengthOf(file);
    for (uint64_t offset = 0; partLength != nullptr && offset < file.size();)
    {
        const uint64_t length = partLength(file, offset);
        if (length > file.size() - offset)
            return true;
        if (length == 0)
            break;
        offset += length;
    }
    return partLength != nullptr && endsInZeros(file);
}

bool hasUncountedFragments(const std::filesystem::path& path)
{
    FileBytes file(path);
    bool hasFrames = false;
    for (uint64_t offset = 0; partLengthOf(file) == mp4Box && offset < file.size();)
    {
        const std::string type = file.text(offset + 4, 4);
        if (type == "moof")
            return hasFrames;
        hasFrames = hasFrames || type == "mdat";
        const uint64_t length = mp4Box(file, offset);
        if (length == 0 || length > file.size() - offset)
            break;
        offset += length;
    }
    return false;
}

} // namespace app
