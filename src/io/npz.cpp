// SPDX-License-Identifier: Apache-2.0
// NumPy's .npz: a zip archive of .npy files, which libzip unpacks.
#include "precomp.hpp"

#include "io/formats.hpp"

#ifdef XFLOW_HAVE_ZIP

#include <algorithm>
#include <memory>
#include <zip.h>

namespace cv::xflow::io {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

[[noreturn]] void refuse(const std::string& cause)
{
    CV_Error(Error::StsParseError, "the zip archive cannot be read: " + cause);
}

Archive openArchive(ByteView bytes)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
    Archive archive(source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr, zip_discard);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!archive)
    {
        zip_source_free(source);
        refuse(cause);
    }
    return archive;
}

//! As NumPy gives them, without the extension.
std::vector<std::string> arrayNames(const Archive& archive)
{
    std::vector<std::string> names(zip_get_num_entries(archive.get(), 0));
    for (size_t i = 0; i < names.size(); i++)
    {
        const char* name = zip_get_name(archive.get(), i, 0);
        names[i] = name ? name : "";
        names[i] = names[i].substr(0, names[i].rfind(".npy"));
    }
    return names;
}

std::string unpack(const Archive& archive, size_t index, size_t archiveSize)
{
    zip_stat_t entry;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive.get(), index, 0),
                                                                  zip_fclose);
    if (!file || zip_stat_index(archive.get(), index, 0, &entry) != 0)
        refuse(zip_strerror(archive.get()));
    if (entry.size > BEST_DEFLATE_RATIO * archiveSize)
        refuse("it is too short to hold what it lists");
    // The checksum is compared only by a read that reaches the end.
    std::string bytes(entry.size, '\0');
    char beyond = 0;
    if (zip_fread(file.get(), bytes.data(), bytes.size()) != static_cast<zip_int64_t>(bytes.size()) ||
        zip_fread(file.get(), &beyond, 1) != 0)
        refuse("its data is damaged");
    return bytes;
}

} // namespace

Mat decodeNpz(ByteView bytes, Reading& reading)
{
    const Archive archive = openArchive(bytes);
    std::vector<std::string> names = arrayNames(archive);
    const char* const wanted = reading.channels == 1 ? "depth" : reading.channels == 2 ? "flow" : "motion";
    const auto chosen = names.size() == 1 ? names.begin() : std::find(names.begin(), names.end(), wanted);
    if (chosen == names.end())
        CV_Error_(Error::StsParseError, ("it must hold one array, or one named '%s', but holds %s", wanted,
                                         names.empty() ? "none" : quotedList(names).c_str()));

    const std::string array = unpack(archive, chosen - names.begin(), bytes.size());
    names.erase(chosen);
    if (!names.empty())
        reading.warning = format("also holds %s, but only '%s' is read", quotedList(names).c_str(), wanted);
    return decodeNpy(array, reading);
}

} // namespace cv::xflow::io

#endif
