// SPDX-License-Identifier: Apache-2.0
#include "outputs.hpp"

#include "messages.hpp"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <cerrno>
#include <fstream>
#include <random>

namespace app {
namespace {

namespace fs = std::filesystem;

template <typename Error = std::runtime_error>
[[noreturn]] void refuse(const std::string& path, const std::string& cause)
{
    throw Error("cannot write " + quote(path) + ": " + cause);
}

void checkStream(const std::ofstream& stream, const std::string& path)
{
    if (!stream)
        refuse(path, std::generic_category().message(errno));
}

fs::path resolveLinks(const std::string& path)
{
    std::error_code error, ignored;
    fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    // That stops at a link to a file that does not exist yet.
    constexpr int mostLinks = 40;
    for (int links = 0; !error && fs::is_symlink(target, ignored); links++)
    {
        if (links == mostLinks)
            refuse(path, std::generic_category().message(ELOOP));
        target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), error);
    }
    if (error)
        refuse(path, error.message());
    return target;
}

template <typename Error>
std::vector<uchar> flowBytes(const std::string& path, cv::InputArray flow)
{
    std::vector<uchar> bytes;
    try
    {
        cv::xflow::encodeFlow(fs::path(path).extension().string(), flow, bytes);
    }
    catch (const cv::Exception& error)
    {
        refuse<Error>(path, causeOf(error));
    }
    return bytes;
}

//! Empty if the format is unknown or cannot hold the picture.
std::vector<uchar> pictureBytes(const std::string& path, cv::InputArray picture)
{
    // Newer versions of OpenCV log a failure beside our message.
    namespace logging = cv::utils::logging;
    const logging::LogLevel level = logging::setLogLevel(logging::LOG_LEVEL_SILENT);
    std::vector<uchar> bytes;
    try
    {
        if (!cv::imencode(fs::path(path).extension().string(), picture, bytes))
            bytes.clear();
    }
    catch (const cv::Exception&)
    {
        bytes.clear();
    }
    logging::setLogLevel(level);
    return bytes;
}

} // namespace

Outputs::Outputs(std::vector<std::string> inputs) : inputs_(std::move(inputs)) {}

Outputs::~Outputs()
{
    std::error_code ignored;
    for (const auto& entry : files_)
        fs::remove(entry.second.temporary, ignored);
}

void Outputs::declare(const std::string& path)
{
    std::error_code error, ignored;
    if (const fs::file_status status = fs::status(path, ignored);
        fs::exists(status) && !fs::is_regular_file(status))
        refuse(path, fs::is_directory(status) ? "it is a folder" : "it is not a regular file");
    const fs::path target = resolveLinks(path);
    for (const std::string& input : inputs_)
        if (fs::equivalent(input, target, ignored))
            refuse<UsageError>(path, "it is also an input");
    for (const auto& entry : files_)
        if (entry.second.target == target)
            refuse<UsageError>(path, "it is named for two outputs");

    if (fs::exists(target, error))
        checkStream(std::ofstream(target, std::ios::app), path); // Renaming would get round write protection.
    if (error)
        refuse(path, error.message());

    std::random_device random;
    const fs::path temporary = target.parent_path() / cv::format(".xflow-%08x%08x.tmp", random(), random());
    files_[path] = {target, temporary};
    // Only a trial shows that the folder takes files. It goes again, so that an interrupt leaves nothing.
    stage(path, {});
    fs::remove(temporary, ignored);
}

void Outputs::declareFlow(const std::string& path, int channels)
{
    flowBytes<UsageError>(path, cv::Mat::zeros(1, 1, CV_32FC(channels)));
    declare(path);
}

void Outputs::declarePicture(const std::string& path, int channels)
{
    constexpr int trialSide = 32; // The least that JPEG 2000 takes.
    if (pictureBytes(path, cv::Mat::zeros(trialSide, trialSide, CV_8UC(channels))).empty())
        refuse<UsageError>(path,
                           cv::format("the extension must be that of a %s picture, such as .png or .jpg",
                                      channels == 1 ? "grey" : "colour"));
    declare(path);
}

void Outputs::stage(const std::string& path, const std::vector<uchar>& bytes)
{
    const File& file = files_.at(path);
    std::ofstream stream(file.temporary, std::ios::binary);
    checkStream(stream, path);
    std::error_code ignored;
    if (const fs::file_status old = fs::status(file.target, ignored); fs::exists(old))
        fs::permissions(file.temporary, old.permissions(), ignored);
    stream.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    stream.close();
    checkStream(stream, path);
}

void Outputs::stageFlow(const std::string& path, cv::InputArray flow)
{
    stage(path, flowBytes<std::runtime_error>(path, flow));
}

void Outputs::stagePicture(const std::string& path, cv::InputArray picture)
{
    const std::vector<uchar> bytes = pictureBytes(path, picture);
    if (bytes.empty())
        refuse(path, cv::format("the format cannot hold a %dx%d picture", picture.cols(), picture.rows()));
    stage(path, bytes);
}

void Outputs::commit()
{
    for (const auto& [path, file] : files_)
    {
        std::error_code error;
        fs::rename(file.temporary, file.target, error);
        if (error)
            refuse(path, error.message());
    }
    files_.clear();
}

} // namespace app
