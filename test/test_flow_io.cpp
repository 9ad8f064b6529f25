// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "support/checks.hpp"

#include <filesystem>
#include <fstream>

namespace opencv_test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using cv::xflow::readFlow;
using cv::xflow::writeFlow;

// 3 wide and 4 high, so that no side can be taken for the channels. Every format holds these values exactly.
Mat sampleField(int channels = 2)
{
    Mat_<float> values(4, 3 * channels);
    float next = -5.25f;
    for (float& value : values)
        value = next += 0.5f;
    return values.reshape(channels);
}

std::string bytesOf(const Mat& values, bool bigEndian = false)
{
    const Mat packed = values.clone();
    std::string bytes(packed.ptr<char>(), packed.total() * packed.elemSize());
    for (size_t i = 0; bigEndian && i < bytes.size(); i += packed.elemSize1())
        std::reverse(&bytes[i], &bytes[i] + packed.elemSize1());
    return bytes;
}

Mat decode(const std::string& extension, const std::string& bytes, int channels = 2)
{
    return cv::xflow::decodeFlow(extension, std::vector<uchar>(bytes.begin(), bytes.end()), channels);
}

std::string encode(const std::string& extension, InputArray flow)
{
    std::vector<uchar> bytes;
    cv::xflow::encodeFlow(extension, flow, bytes);
    return {bytes.begin(), bytes.end()};
}

std::string npyFile(const std::string& type, bool fortran, const std::string& shape, const std::string& data)
{
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") +
                               ", 'shape': (" + shape + "), }\n";
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

// The field's values in memory order, for axes such as "cyx", slowest first.
Mat inAxisOrder(const Mat& field, const std::string& axes)
{
    std::map<char, int> size = {{'y', field.rows}, {'x', field.cols}, {'c', field.channels()}}, at;
    Mat values;
    for (at[axes[0]] = 0; at[axes[0]] < size[axes[0]]; at[axes[0]]++)
        for (at[axes[1]] = 0; at[axes[1]] < size[axes[1]]; at[axes[1]]++)
            for (at[axes[2]] = 0; at[axes[2]] < size[axes[2]]; at[axes[2]]++)
                values.push_back(field.ptr<float>(at['y'], at['x'])[at['c']]);
    return values;
}

class FlowFiles : public testing::Test
{
protected:
    FlowFiles() { fs::create_directory(folder_); }
    ~FlowFiles() override { fs::remove_all(folder_); }

    std::string path(const std::string& name) const { return (folder_ / name).string(); }
    int fileCount() const { return static_cast<int>(std::distance(fs::directory_iterator(folder_), {})); }

private:
    fs::path folder_ = cv::tempfile();
};

class FlowFormat : public FlowFiles, public testing::WithParamInterface<std::string>
{
};

TEST_P(FlowFormat, RoundTripsWithUnknownVectors)
{
    Mat flow = sampleField(), expected = sampleField();
    flow.at<Vec2f>(0, 1)[0] = NAN;
    flow.at<Vec2f>(2, 0)[1] = -INFINITY;
    flow.at<Vec2f>(3, 2)[1] = 1e10f;
    expected.at<Vec2f>(0, 1) = expected.at<Vec2f>(2, 0) = expected.at<Vec2f>(3, 2) = Vec2f::all(NAN);

    const std::string file = path("d\xc3\xa9j\xc3\xa0 vu" + cv::toUpperCase(GetParam()));
    writeFlow(file, flow);
    EXPECT_TRUE(sameValues(expected, readFlow(file)));
    EXPECT_EQ(1, fileCount());
    EXPECT_EQ(-INFINITY, flow.at<Vec2f>(2, 0)[1]);
}

TEST_P(FlowFormat, RoundTripsAnyShape)
{
    for (const Size size : {Size(1, 1), Size(2, 2), Size(3, 2), Size(2, 3), Size(40000, 1), Size(1, 40000)})
    {
        Mat whole(size, CV_16SC2), flow;
        randu(whole, -32768, 32767);
        whole.convertTo(flow, CV_32F, 1.0 / 64);
        EXPECT_TRUE(sameValues(flow, decode(GetParam(), encode(GetParam(), flow)))) << size;
    }
}

TEST_P(FlowFormat, WritesRoisUMatsAndDoubles)
{
    const Mat roi = sampleField()(Rect(1, 1, 2, 3));
    const std::string expected = encode(GetParam(), roi.clone());
    UMat device;
    roi.copyTo(device);
    EXPECT_EQ(expected, encode(GetParam(), roi));
    EXPECT_EQ(expected, encode(GetParam(), device));
    EXPECT_EQ(expected, encode(GetParam(), Mat_<Vec2d>(roi)));
}

TEST_P(FlowFormat, RefusesEveryTruncation)
{
    const std::string whole = encode(GetParam(), sampleField());
    for (size_t length = 0; length < whole.size(); length++)
        EXPECT_THROW(decode(GetParam(), whole.substr(0, length)), cv::Exception) << length;
}

TEST_P(FlowFormat, ReadErrorsNameTheFileAndTheCause)
{
    const std::string file = path("bad" + GetParam()), whole = encode(GetParam(), sampleField());
    const auto read = [&] { readFlow(file); };
    EXPECT_TRUE(isRefused(read, {file, "No such file"}));
    std::ofstream(file, std::ios::binary) << "";
    EXPECT_TRUE(isRefused(read, {file, "empty"}));
    std::ofstream(file, std::ios::binary) << whole.substr(0, whole.size() - 1);
    EXPECT_TRUE(isRefused(read, {file, "truncated"}));
    std::ofstream(file, std::ios::binary) << "This is a line of plain text.\n";
    EXPECT_TRUE(isRefused(read, {file, "not a"}));
}

INSTANTIATE_TEST_CASE_P(All, FlowFormat, testing::Values(".flo"s, ".png"s, ".pfm"s, ".npy"s));

TEST_F(FlowFiles, AFailedWriteLeavesTheOldFile)
{
    const std::string file = path("old.png");
    writeFlow(file, sampleField());
    EXPECT_TRUE(isRefused([&] { writeFlow(file, flowRow({{0, -512.5f}})); }, {file, "-512.5", "512 px"}));
    EXPECT_TRUE(isRefused([&] { writeFlow(file, Mat()); }, {file, "empty"}));
    EXPECT_TRUE(isRefused([&] { writeFlow(file, Mat::zeros(2, 2, CV_8UC2)); }, {file, "CV_8UC2"}));
    EXPECT_TRUE(isRefused([&] { writeFlow(file, sampleField(3)); }, {file, ".pfm or .npy"}));
    EXPECT_TRUE(sameValues(sampleField(), readFlow(file)));
    EXPECT_EQ(1, fileCount());
}

TEST_F(FlowFiles, RefusesBadDestinations)
{
    fs::create_directory(path("folder.flo"));
    EXPECT_TRUE(isRefused([&] { writeFlow(path("folder.flo"), sampleField()); }, {"not a regular file"}));
    EXPECT_TRUE(isRefused([&] { writeFlow(path("no/a.flo"), sampleField()); }, {"no/a.flo", "No such file"}));
    EXPECT_TRUE(isRefused([&] { writeFlow(path("a.txt"), sampleField()); }, {"a.txt", ".flo, .png"}));
    EXPECT_TRUE(isRefused([&] { encode(".jpg", sampleField()); }, {"'.jpg'", ".flo, .png"}));
    EXPECT_TRUE(isRefused([&] { encode("flo", sampleField()); }, {"'flo'", ".flo, .png"}));
    EXPECT_EQ(1, fileCount());
}

// MinGW has no symbolic links, and Windows no such permissions.
#ifndef _WIN32
TEST_F(FlowFiles, ReplacingKeepsLinksAndPermissions)
{
    const fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
    writeFlow(path("real.flo"), flowRow({{1, 2}}));
    fs::permissions(path("real.flo"), ownerOnly);
    fs::create_symlink("real.flo", path("link.flo"));

    writeFlow(path("link.flo"), sampleField());
    EXPECT_TRUE(fs::is_symlink(path("link.flo")));
    EXPECT_TRUE(sameValues(sampleField(), readFlow(path("real.flo"))));
    EXPECT_TRUE(fs::status(path("real.flo")).permissions() == ownerOnly);

    cv::xflow::PendingFile byName(path("real.flo"));
    std::ofstream(byName.temporaryPath()) << "text";
    byName.commit();
    EXPECT_TRUE(fs::status(path("real.flo")).permissions() == ownerOnly);
}
#endif

TEST_F(FlowFiles, NamesGoBeyondAscii)
{
    // Cyrillic, Chinese and an emoji, in UTF-8: no one code page holds them all.
    const std::string file = path("") + "\xd0\xbf\xe6\xb5\x81\xf0\x9f\x8c\x8a.flo";
    writeFlow(file, sampleField());
    EXPECT_TRUE(fs::exists(fs::u8path(file)));
    EXPECT_TRUE(sameValues(sampleField(), readFlow(file)));
}

TEST_F(FlowFiles, PendingFileAppearsOnlyOnCommit)
{
    using cv::xflow::PendingFile;
    for (const auto naming : {PendingFile::UNIQUE_NAME, PendingFile::FIXED_NAME})
    {
        PendingFile(path("dropped"), naming).write("abc", 3);
        EXPECT_EQ(0, fileCount());
        PendingFile file(path("kept"), naming);
        file.write("abc", 3);
        EXPECT_FALSE(fs::exists(path("kept")));
        file.commit();
        EXPECT_EQ(3U, fs::file_size(path("kept")));
        EXPECT_EQ(1, fileCount());
        fs::remove(path("kept"));
    }
}

TEST_F(FlowFiles, SceneFlowRoundTrips)
{
    Mat motion = sampleField(3), expected = sampleField(3);
    motion.at<Vec3f>(1, 2)[2] = NAN;
    expected.at<Vec3f>(1, 2) = Vec3f::all(NAN);
    for (const char* name : {"a.pfm", "a.npy"})
    {
        writeFlow(path(name), motion);
        EXPECT_TRUE(sameValues(expected, cv::xflow::readSceneFlow(path(name)))) << name;
    }
    EXPECT_TRUE(isRefused([&] { readFlow(path("a.npy")); }, {"(4, 3, 3)", "(H, W, 2)"}));
}

TEST(FloFile, HasTheMiddleburyLayout)
{
    EXPECT_EQ("PIEH\2\0\0\0\1\0\0\0"s + bytesOf(flowRow({{1, -2}, {1e10f, 1e10f}})),
              encode(".flo", flowRow({{1, -2}, {NAN, 0}})));
}

TEST(FloFile, ChecksTheHeaderAgainstTheLength)
{
    const auto decodeSized = [](int width, int height) {
        return [=] { decode(".flo", "PIEH" + bytesOf(Mat(Vec2i(width, height))) + std::string(16, '\0')); };
    };
    EXPECT_TRUE(isRefused(decodeSized(25000, 25000), {"truncated", "5000000000"}));
    EXPECT_TRUE(isRefused(decodeSized(INT_MAX, INT_MAX), {"2147483647x2147483647"}));
    EXPECT_TRUE(isRefused(decodeSized(-1, -2), {"-1x-2"}));
    EXPECT_TRUE(isRefused(decodeSized(2, 0), {"2x0"}));
    EXPECT_TRUE(isRefused(decodeSized(1, 1), {"too long"}));
}

TEST(KittiFile, HasTheDevkitsCodes)
{
    std::vector<uchar> png;
    cv::xflow::encodeFlow(".png", flowRow({{1, -2}, {NAN, 0}, {512, -512}, {0.01f, -0.007f}}), png);
    const Mat expected = Mat_<Vec3w>(
        {1, 4}, {Vec3w(1, 32640, 32832), Vec3w(0, 0, 0), Vec3w(1, 0, 65535), Vec3w(1, 32768, 32769)});
    EXPECT_TRUE(sameValues(expected, imdecode(png, IMREAD_UNCHANGED)));
}

TEST(KittiFile, RefusesPicturesAndImpossibleSizes)
{
    for (const int type : {CV_8UC3, CV_16UC1})
    {
        std::vector<uchar> png;
        imencode(".png", Mat::zeros(2, 2, type), png);
        EXPECT_TRUE(isRefused([&] { cv::xflow::decodeFlow(".png", png); }, {"16-bit RGB"}));
    }
    const std::string huge =
        encode(".png", sampleField()).replace(16, 8, bytesOf(Mat(Vec2i(20000, 20000)), true));
    EXPECT_TRUE(isRefused([&] { decode(".png", huge); }, {"too short", "20000x20000"}));
}

TEST(KittiFile, ChecksEachChunkAgainstTheLength)
{
    const auto withChunk = [](const std::string& chunk) {
        return encode(".png", sampleField()).insert(33, chunk);
    };
    EXPECT_TRUE(sameValues(sampleField(), decode(".png", withChunk("\0\0\0\1tEXta...."s))));
    for (const char* name : {"tEXt", "iCCP", "IDAT"})
        EXPECT_TRUE(isRefused([&] { decode(".png", withChunk("\x7f\0\0\0"s + name)); }, {"truncated"}))
            << name;
}

TEST(PfmFile, IsWrittenBottomUpWithAZeroChannel)
{
    EXPECT_EQ("PF\n1 2\n-1.0\n" + bytesOf(Mat(Vec6f(3, 4, 0, 1, 2, 0))),
              encode(".pfm", flowRow({{1, 2}, {3, 4}}).t()));
}

TEST(PfmFile, ReadsAnyWhiteSpaceAndByteOrder)
{
    const float startsWithNewline = 1 + 10 * FLT_EPSILON;
    const Mat stored(Vec6f(startsWithNewline, 4, 0, 1, 2, 1), true);
    const Mat expected = flowRow({{1, 2}, {startsWithNewline, 4}}).t();
    ASSERT_EQ('\n', bytesOf(stored)[0]);
    for (const char* header : {"PF\n1 2\n-1\n", "PF\r\n1 2\r\n-1.000000\r\n", "PF 1 2 -1.0 ",
                               "PF\n1\n2\n-1e0 \n", "PF \n 1\t2 \n-0.003922\n\n"})
        EXPECT_TRUE(sameValues(expected, decode(".pfm", header + bytesOf(stored)))) << header;
    EXPECT_TRUE(sameValues(expected, decode(".pfm", "PF\n1 2\n-1\n" + bytesOf(stored) + "\n")));
    EXPECT_TRUE(sameValues(expected, decode(".pfm", "PF\n1 2\n1.0\n" + bytesOf(stored, true))));
}

TEST(PfmFile, OneChannelIsHorizontalFlow)
{
    const std::string file = "Pf\n2 1\n-1\n" + bytesOf(Mat(Vec2f(5, -6)));
    EXPECT_TRUE(sameValues(flowRow({{5, 0}, {-6, 0}}), decode(".pfm", file)));
    EXPECT_TRUE(isRefused([&] { decode(".pfm", file, 3); }, {"1 channel"}));
}

TEST(PfmFile, RefusesBadHeaders)
{
    const std::pair<std::string, std::string> cases[] = {{"PF\nx 1\n-1\n", "width"},
                                                         {"PF\n1 99999999999999999999\n-1\n", "height"},
                                                         {"PF\n1 1\n0\n", "scale"},
                                                         {"PF\n1 1\n-1,0\n", "scale"},
                                                         {"PF\n20000 20000\n-1\n", "truncated"},
                                                         {"Pf\n1 1\n-1\n", "too long"}};
    for (const auto& bad : cases)
        EXPECT_TRUE(isRefused([&] { decode(".pfm", bad.first + std::string(12, '\0')); }, {bad.second}));
}

TEST(NpyFile, IsWrittenAsNumPyWritesIt)
{
    const std::string header =
        "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (4, 3, 2), }"s;
    EXPECT_EQ(header + std::string(127 - header.size(), ' ') + "\n" + bytesOf(sampleField()),
              encode(".npy", sampleField()));
}

TEST(NpyFile, ReadsEveryTypeAndLayout)
{
    const std::tuple<bool, std::string, std::string> layouts[] = {
        {false, "4, 3, 2", "yxc"},   {true, "4, 3, 2", "cxy"},     {false, "2, 4, 3", "cyx"},
        {true, "2, 4, 3", "xyc"},    {false, "1, 2, 4, 3", "cyx"}, {true, "1, 4, 3, 2", "cxy"},
        {false, "4L, 3L, 2L", "yxc"}};
    for (const auto& [fortran, shape, axes] : layouts)
        for (const int depth : {CV_16F, CV_32F, CV_64F})
            for (const bool bigEndian : {false, true})
            {
                Mat values;
                inAxisOrder(sampleField(), axes).convertTo(values, depth);
                const std::string type = (bigEndian ? ">f" : "<f") + std::to_string(values.elemSize());
                const std::string file = npyFile(type, fortran, shape, bytesOf(values, bigEndian));
                EXPECT_TRUE(sameValues(sampleField(), decode(".npy", file)))
                    << type << " " << shape << " " << axes;
            }
}

TEST(NpyFile, ReadsVersion2WithKeysInAnyOrder)
{
    const std::string header = R"({"shape":(1,1,2),"fortran_order":False,"descr":"<f4"})";
    const std::string file = "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header;
    EXPECT_TRUE(sameValues(flowRow({{7, 8}}), decode(".npy", file + bytesOf(flowRow({{7, 8}})))));
}

TEST(NpyFile, RefusesOtherTypesAndShapes)
{
    const auto decodeAs = [](const char* type, const char* shape) {
        return [=] { decode(".npy", npyFile(type, false, shape, std::string(8, '\0'))); };
    };
    EXPECT_TRUE(isRefused(decodeAs("<i4", "1, 1, 2"), {"'<i4'", "float32"}));
    EXPECT_TRUE(isRefused(decodeAs("|O", "1, 1, 2"), {"'|O'"}));
    EXPECT_TRUE(isRefused(decodeAs("<f4", "1, 2"), {"(1, 2)", "(H, W, 2)"}));
    EXPECT_TRUE(isRefused(decodeAs("<f4", ""), {"()"}));
    EXPECT_TRUE(isRefused(decodeAs("<f4", "5, 4, 3, 2"), {"(5, 4, 3, 2)"}));
    EXPECT_TRUE(isRefused(decodeAs("<f4", "4294967297, 1, 2"), {"1x4294967297"}));
    EXPECT_TRUE(isRefused(decodeAs("<f8", "2, 20000, 20000"), {"truncated"}));
}

std::string foreignFile(const std::string& name)
{
    const char* data = std::getenv("XFLOW_DATA");
    if (!data || !*data)
        throw SkipTestException("XFLOW_DATA is not set");
    return data + "/formats/"s + name;
}

TEST(ForeignFlowFiles, FloIsWrittenBackByteForByte)
{
    const std::string file = foreignFile("mmflow_chairs_50x50.flo");
    std::ostringstream original;
    original << std::ifstream(file, std::ios::binary).rdbuf();
    const Mat flow = readFlow(file);
    EXPECT_EQ(Size(50, 50), flow.size());
    EXPECT_EQ(original.str(), encode(".flo", flow));
}

TEST(ForeignFlowFiles, KittiHasTheDevkitsValues)
{
    const Mat flow = readFlow(foreignFile("devkit_flow_gt.png"));
    ASSERT_EQ(Size(1226, 370), flow.size());
    EXPECT_EQ(162583, cv::xflow::evaluateFlow(flow, flow).validPixels);
    EXPECT_EQ(Vec2f(15.59375f, 10.28125f), flow.at<Vec2f>(253, 721));
}

} // namespace
} // namespace opencv_test
