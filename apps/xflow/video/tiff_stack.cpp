// SPDX-License-Identifier: Apache-2.0
#include "video/tiff_stack.hpp"

#include "frame_limits.hpp"
#include "inputs.hpp"
#include "messages.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#ifdef XFLOW_HAVE_TIFF
// libtiff's old integer types have the names of OpenCV's.
#define TIFF_DISABLE_DEPRECATED
#include <tiffio.h>
#endif

namespace app {

bool isTiff(const std::filesystem::path& path)
{
    const std::string extension = cv::toLowerCase(path.extension().string());
    return extension == ".tif" || extension == ".tiff" || extension == ".btf" || extension == ".tf8";
}

#ifdef XFLOW_HAVE_TIFF

namespace {

using Tiff = std::shared_ptr<TIFF>;

//! Null if it fails.
Tiff openTiff(const std::string& path, const char* mode)
{
    // libtiff would print its complaints.
    [[maybe_unused]] static const auto WARNER = TIFFSetWarningHandler(nullptr),
                                       COMPLAINER = TIFFSetErrorHandler(nullptr);
    TIFF* file = TIFFOpen(path.c_str(), mode);
    return file != nullptr ? Tiff(file, TIFFClose) : nullptr;
}

template <typename T>
T tagOf(const Tiff& file, uint32_t tag, T usual = {})
{
    TIFFGetField(file.get(), tag, &usual);
    return usual;
}

bool isThumbnail(const Tiff& file)
{
    return (tagOf<uint32_t>(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

//! A number from the description that ImageJ gives a stack, or 1.
long long imageJCount(const std::string& description, const std::string& name)
{
    const size_t start =
        description.rfind("ImageJ=", 0) == 0 ? description.find("\n" + name + "=") : std::string::npos;
    return start == std::string::npos
               ? 1
               : std::strtoll(description.c_str() + start + name.size() + 2, nullptr, 10);
}

//! Whether an OME description gives this axis, such as C, more than one step.
bool hasOmeAxis(const std::string& description, const std::string& axis)
{
    const std::string name = " Size" + axis + "=";
    const size_t start = description.find(name + '"', description.find("<OME"));
    return start != std::string::npos && std::strtoll(&description[start + name.size() + 1], nullptr, 10) > 1;
}

void requireDecoded(bool isDecoded)
{
    if (!isDecoded)
        throw std::runtime_error("it is truncated, damaged or of a kind that libtiff cannot decode");
}

//! -1 unless the samples are whole bytes of a type that a Mat holds.
int depthOf(int bits, int format)
{
    if (format == SAMPLEFORMAT_IEEEFP)
        return bits == 16 ? CV_16F : bits == 32 ? CV_32F : bits == 64 ? CV_64F : -1;
    if (format == SAMPLEFORMAT_INT)
        return bits == 8 ? CV_8S : bits == 16 ? CV_16S : bits == 32 ? CV_32S : -1;
    return format != SAMPLEFORMAT_UINT ? -1
           : bits == 8                 ? CV_8U
           : bits == 16                ? CV_16U
           : bits == 32                ? CV_32S
                                       : -1;
}

//! All the samples of a page, or those of one of its separate planes.
cv::Mat readPlane(const Tiff& file, cv::Size size, int type, uint16_t plane)
{
    cv::Mat image(size, type);
    const bool isTiled = TIFFIsTiled(file.get()) != 0;
    const uint32_t width = tagOf<uint32_t>(file, TIFFTAG_TILEWIDTH, size.width),
                   height = isTiled
                                ? tagOf<uint32_t>(file, TIFFTAG_TILELENGTH)
                                : std::min<uint32_t>(tagOf<uint32_t>(file, TIFFTAG_ROWSPERSTRIP, size.height),
                                                     size.height);
    requireDecoded(width > 0 && height > 0);
    requireFrameLimits(width, height);
    const cv::Mat block(static_cast<int>(height), static_cast<int>(width), type);
    const auto bytes = static_cast<tmsize_t>(block.total() * block.elemSize());
    for (int y = 0; y < size.height; y += block.rows)
    {
        for (int x = 0; x < size.width; x += block.cols)
        {
            const tmsize_t got =
                isTiled ? TIFFReadEncodedTile(file.get(), TIFFComputeTile(file.get(), x, y, 0, plane),
                                              block.data, bytes)
                        : TIFFReadEncodedStrip(file.get(), TIFFComputeStrip(file.get(), y, plane), block.data,
                                               bytes);
            const cv::Rect area = cv::Rect(cv::Point(x, y), block.size()) & cv::Rect(cv::Point(), size);
            requireDecoded(got >= static_cast<tmsize_t>(area.height * block.step[0]));
            block(area - area.tl()).copyTo(image(area));
        }
    }
    return image;
}

//! libtiff turns palettes, bits and the like into 8-bit colour.
cv::Mat readAsColour(const Tiff& file, cv::Size size, bool isGrey)
{
    cv::Mat1i packed(size);
    requireDecoded(TIFFReadRGBAImageOriented(file.get(), size.width, size.height, packed.ptr<uint32_t>(),
                                             ORIENTATION_TOPLEFT, 1) != 0);
    cv::Mat image;
    cv::cvtColor(cv::Mat(size, CV_8UC4, packed.data), image,
                 isGrey ? cv::COLOR_RGBA2GRAY : cv::COLOR_RGBA2BGR);
    return image;
}

cv::Mat readPage(const Tiff& file)
{
    const auto width = tagOf<uint32_t>(file, TIFFTAG_IMAGEWIDTH),
               height = tagOf<uint32_t>(file, TIFFTAG_IMAGELENGTH);
    requireDecoded(width > 0 && height > 0);
    requireFrameLimits(width, height);
    const cv::Size size(static_cast<int>(width), static_cast<int>(height));
    const int bits = tagOf<uint16_t>(file, TIFFTAG_BITSPERSAMPLE, 1),
              samples = tagOf<uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL, 1),
              format = tagOf<uint16_t>(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
              meaning = tagOf<uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
              depth = depthOf(bits, format);
    const bool isGrey = meaning == PHOTOMETRIC_MINISBLACK || meaning == PHOTOMETRIC_MINISWHITE;
    if (tagOf<uint32_t>(file, TIFFTAG_IMAGEDEPTH, 1) > 1)
        throw std::runtime_error("it is a volume; save it with a page for each frame");
    if (isGrey && samples > 2)
        throw std::runtime_error(
            cv::format("it has %d grey channels; save one channel, with a page for each frame", samples));
    if (bits <= 8 && (depth < 0 || (meaning != PHOTOMETRIC_MINISBLACK && meaning != PHOTOMETRIC_RGB)))
        return readAsColour(file, size, isGrey);
    if (depth < 0 || !(isGrey || (meaning == PHOTOMETRIC_RGB && samples >= 3 && samples <= 4)))
        throw std::runtime_error(cv::format("it has %d sample(s) of %d bits%s, but must be grey or RGB: "
                                            "integers of 8, 16 or 32 bits, or floats",
                                            samples, bits,
                                            meaning == PHOTOMETRIC_PALETTE ? " and a palette" : ""));

    std::vector<cv::Mat> planes(samples);
    if (tagOf<uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
        std::generate(planes.begin(), planes.end(),
                      [&, plane = uint16_t(0)]() mutable { return readPlane(file, size, depth, plane++); });
    else
        cv::split(readPlane(file, size, CV_MAKETYPE(depth, samples), 0), planes);
    cv::Mat image = planes[0];
    if (!isGrey)
        cv::merge(std::vector{planes[2], planes[1], planes[0]}, image);
    image = widened(image);
    // No Mat is unsigned in 32 bits, so the upper half came out negative.
    if (cv::Mat values = image.reshape(1); bits == 32 && format == SAMPLEFORMAT_UINT)
        cv::add(values, 0x1p32, values, values < 0);
    return image;
}

class Stack : public FrameSource
{
public:
    explicit Stack(const std::string& path) : path_(path)
    {
        const Tiff file = open(path);
        const std::string description = tagOf<const char*>(file, TIFFTAG_IMAGEDESCRIPTION, "");
        for (bool isLast = false; !isLast;)
        {
            if (!isThumbnail(file))
                pages_.push_back(TIFFCurrentDirOffset(file.get()));
            isLast = TIFFLastDirectory(file.get()) != 0;
            if (!isLast && TIFFReadDirectory(file.get()) == 0)
                throw std::runtime_error(
                    cv::format("it is truncated or damaged after %zu page(s)", pages_.size()));
        }
        if (pages_.empty())
            throw std::runtime_error("all its pages are marked as thumbnails or masks");
        if (imageJCount(description, "images") > static_cast<long long>(pages_.size()))
            throw std::runtime_error(
                "it lists fewer pages than it has images, as ImageJ's stacks of over 4 GB do; "
                "save it as BigTIFF or as a folder of frames");
        isHyperstack_ =
            imageJCount(description, "channels") > 1 ||
            (imageJCount(description, "slices") > 1 && imageJCount(description, "frames") > 1) ||
            (hasOmeAxis(description, "C") && tagOf<uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL, 1) == 1) ||
            (hasOmeAxis(description, "Z") && hasOmeAxis(description, "T"));
    }

    std::optional<Frame> next() override
    {
        if (position_ == pages_.size())
            return {};
        const std::string name = cv::format("page %zu", position_);
        const auto load = [path = path_, offset = pages_[position_], name](Conversion) {
            try
            {
                const Tiff file = open(path);
                requireDecoded(TIFFSetSubDirectory(file.get(), offset) != 0);
                return readPage(file);
            }
            catch (const std::exception& error)
            {
                throw std::runtime_error("cannot read " + name + ": " + causeOf(error));
            }
        };
        return Frame{{static_cast<int64_t>(position_++)}, name, load};
    }

    double statedFrames() const override { return static_cast<double>(pages_.size()); }
    double framesPerSecond() const override { return 0; }

    std::vector<std::string> warnings() const override
    {
        if (!isHyperstack_)
            return {};
        return {"has several channels or slices, which take turns among its pages; --start and --every "
                "choose one"};
    }

private:
    static Tiff open(const std::string& path)
    {
        // Unmapped, a large file does not count as the program's memory.
        Tiff file = openTiff(path, "rm");
        requireDecoded(file != nullptr);
        return file;
    }

    const std::string path_;
    std::vector<uint64_t> pages_; //!< The offsets of their directories.
    size_t position_ = 0;
    bool isHyperstack_ = false;
};

} // namespace

bool isStack(const std::string& path)
{
    const Tiff file = isTiff(pathOf(path)) ? openTiff(path, "rm") : nullptr;
    if (!file || imageJCount(tagOf<const char*>(file, TIFFTAG_IMAGEDESCRIPTION, ""), "images") > 1)
        return file != nullptr;
    while (TIFFReadDirectory(file.get()) != 0)
        if (!isThumbnail(file))
            return true;
    return false;
}

bool storesWhiteAsZero(const std::string& path)
{
    const Tiff file = isTiff(pathOf(path)) ? openTiff(path, "rm") : nullptr;
    return file &&
           tagOf<uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE;
}

std::unique_ptr<FrameSource> openStack(const std::string& path)
{
    return std::make_unique<Stack>(path);
}

void requireStacks() {}

void StackWriter::append(const cv::Mat& page)
{
    const size_t bytes = page.total() * page.elemSize();
    if (!tiff_)
    {
        const Uninterrupted guard;
        const bool isSmall = statedPages_ > 0 && statedPages_ * static_cast<double>(bytes + 1000) < 3.8e9;
        tiff_ = openTiff(file_.temporaryPath(), isSmall ? "w" : "w8");
        file_.check(tiff_ != nullptr);
    }
    // libtiff may write to the pixels that it is given.
    cv::Mat samples(page.size(), page.type());
    const int order[] = {page.channels() - 1, 0, 1, 1, 0, 2};
    cv::mixChannels(&page, 1, &samples, 1, order, page.channels());

    const std::pair<uint32_t, int> tags[] = {
        {TIFFTAG_IMAGEWIDTH, page.cols},
        {TIFFTAG_IMAGELENGTH, page.rows},
        {TIFFTAG_ROWSPERSTRIP, page.rows},
        {TIFFTAG_SAMPLESPERPIXEL, page.channels()},
        {TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * page.elemSize1())},
        {TIFFTAG_SAMPLEFORMAT, page.depth() >= CV_32F   ? SAMPLEFORMAT_IEEEFP
                               : page.depth() == CV_16S ? SAMPLEFORMAT_INT
                                                        : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, page.channels() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}};
    for (const auto& [tag, value] : tags)
        TIFFSetField(tiff_.get(), tag, value);
    file_.check(TIFFWriteEncodedStrip(tiff_.get(), 0, samples.data, static_cast<tmsize_t>(bytes)) >= 0 &&
                TIFFWriteDirectory(tiff_.get()) != 0);
}

void StackWriter::commit()
{
    tiff_.reset();
    file_.commit();
}

#else

bool isStack(const std::string& path)
{
    return isTiff(pathOf(path)) && cv::imcount(path) > 1;
}

bool storesWhiteAsZero(const std::string& /*path*/)
{
    return false;
}

void requireStacks()
{
    throw UsageError("this build lacks libtiff, so it neither reads nor writes TIFF stacks");
}

std::unique_ptr<FrameSource> openStack(const std::string& /*path*/)
{
    requireStacks();
    return nullptr;
}

void StackWriter::append(const cv::Mat& /*page*/)
{
    requireStacks();
}

void StackWriter::commit()
{
    requireStacks();
}

#endif

} // namespace app
