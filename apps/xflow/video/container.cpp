// SPDX-License-Identifier: Apache-2.0
#include "video/container.hpp"

#include "file_bytes.hpp"

#include <algorithm>
#include <optional>

namespace app {
namespace {

//! The length of the part that starts at `offset`, with its header. 0 if none does, or it states none.
using PartLength = uint64_t (*)(FileBytes& file, uint64_t offset);

uint64_t mp4Box(FileBytes& file, uint64_t offset)
{
    const uint64_t stated = file.bigEndian(offset, 4);
    const uint64_t length = stated == 1 ? file.bigEndian(offset + 8, 8) : stated;
    const std::string type = file.text(offset + 4, 4);
    // Any four bytes may name a box, so only these tell a cut one from a trailer.
    const bool isNeeded = type == "mdat" || type == "moov" || type == "moof";
    return length >= 8 && (isNeeded || length <= file.size() - offset) ? length : 0;
}

uint64_t riffChunk(FileBytes& file, uint64_t offset)
{
    const uint64_t length = file.littleEndian(offset + 4, 4);
    return file.text(offset, 4) != "RIFF" || length == UINT32_MAX ? 0 : 8 + length;
}

//! The Segment holds all the rest, so its header alone counts as a part.
uint64_t matroskaElement(FileBytes& file, uint64_t offset)
{
    constexpr uint64_t segment = 0x18538067, padding = 0xec, checksum = 0xbf;
    const uint64_t id = file.bigEndian(offset, 4);
    const bool isShort = id >> 24 == padding || id >> 24 == checksum;
    if (!isShort && id >> 28 != 1)
        return 0;

    // The leading zeros of the size give its width, and all ones mean that it is unknown.
    const uint64_t start = offset + (isShort ? 1 : 4), first = file.bigEndian(start, 1);
    int width = 1;
    while (width < 8 && first >> (8 - width) == 0)
        width++;
    const uint64_t ones = (uint64_t{1} << (7 * width)) - 1, length = file.bigEndian(start, width) & ones;
    const uint64_t header = start + width - offset;
    if (id == segment && (length == ones || header + length <= file.size() - offset))
        return header;
    return length == ones ? 0 : header + length;
}

uint64_t asfObject(FileBytes& file, uint64_t offset)
{
    constexpr uint64_t header = 0x75b22630, data = 0x75b22636, simpleIndex = 0x33000890, index = 0xd6e229d3;
    const uint64_t id = file.littleEndian(offset, 4);
    return id == header || id == data || id == simpleIndex || id == index ? file.littleEndian(offset + 16, 8)
                                                                          : 0;
}

//! The header and each tag are followed by four bytes.
uint64_t flvTag(FileBytes& file, uint64_t offset)
{
    if (offset == 0)
        return file.bigEndian(5, 4) + 4;
    constexpr uint64_t sound = 8, picture = 9, script = 18;
    const uint64_t type = file.bigEndian(offset, 1);
    return type == sound || type == picture || type == script ? 11 + file.bigEndian(offset + 1, 3) + 4 : 0;
}

//! Null for other containers.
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

//! Ogg and MPEG streams state no length. The decoder takes it from their last time stamp.
bool isStream(FileBytes& file)
{
    constexpr uint64_t programStart = 0x1ba;
    const auto hasSync = [&](uint64_t offset) { return file.text(offset, 1) == "G"; };
    return file.text(0, 4) == "OggS" || file.bigEndian(0, 4) == programStart ||
           (hasSync(0) && hasSync(188)) || (hasSync(4) && hasSync(196));
}

//! The offset of the first box of this type, in an MP4 file.
std::optional<uint64_t> findBox(FileBytes& file, const char* type)
{
    if (partLengthOf(file) != mp4Box)
        return {};
    for (uint64_t offset = 0, length = 1; length > 0 && offset < file.size(); offset += length)
    {
        if (file.text(offset + 4, 4) == type)
            return offset;
        length = std::min(mp4Box(file, offset), file.size() - offset);
    }
    return {};
}

//! Where the fragments that an MP4 file's index lists end. 0 if it has no index.
uint64_t indexedEnd(FileBytes& file)
{
    const std::optional<uint64_t> index = findBox(file, "sidx");
    if (!index)
        return 0;
    // A start time and the gap before the first fragment have this width. The list follows them.
    const int width = file.bigEndian(*index + 8, 1) == 0 ? 4 : 8;
    const uint64_t gap = *index + 20 + width, list = gap + width + 4;
    uint64_t end = *index + mp4Box(file, *index) + file.bigEndian(gap, width);
    for (uint64_t i = 0, count = file.bigEndian(list - 2, 2); i < count; i++)
        end += file.bigEndian(list + 12 * i, 4) & INT32_MAX;
    return end;
}

//! As a stopped download may, but silence and padding too.
bool endsInZeros(FileBytes& file)
{
    constexpr size_t tail = 4096;
    return file.size() > tail && file.text(file.size() - tail, tail) == std::string(tail, '\0');
}

} // namespace

Ending endingOf(const std::filesystem::path& path)
{
    FileBytes file(path);
    const PartLength partLength = partLengthOf(file);
    if (partLength == nullptr)
        return isStream(file) ? Ending::WHOLE : Ending::UNKNOWN;

    uint64_t offset = 0;
    for (uint64_t length = 1; length > 0 && offset < file.size(); offset += length)
    {
        length = partLength(file, offset);
        if (length > file.size() - offset)
            return Ending::CUT;
    }
    if (indexedEnd(file) > file.size())
        return Ending::CUT;
    constexpr uint64_t longestTrailer = 1024;
    return file.size() - offset > longestTrailer || endsInZeros(file) ? Ending::UNKNOWN : Ending::WHOLE;
}

bool hasUncountedFragments(const std::filesystem::path& path)
{
    FileBytes file(path);
    const std::optional<uint64_t> frames = findBox(file, "mdat"), fragment = findBox(file, "moof");
    return frames && fragment && *frames < *fragment;
}

} // namespace app
