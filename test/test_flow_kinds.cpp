// SPDX-License-Identifier: Apache-2.0
// The PNG encodings of other data sets, and the formats that need a library. The Python tests read files that
// NumPy, h5py and OpenEXR themselves wrote.
#include "test_precomp.hpp"

#include "support/checks.hpp"

namespace opencv_test {
namespace {

using namespace cv::xflow;

struct Decoded
{
    Mat2f flow;
    String warning;
};

Decoded decodePng(const Mat3w& bgr, int kind)
{
    std::vector<uchar> png;
    imencode(".png", bgr, png);
    Decoded result;
    result.flow = decodeField(".png", png, 2, kind, result.warning);
    return result;
}

Mat3w even(ushort blue, ushort green, ushort red)
{
    return Mat(120, 160, CV_16UC3, Scalar(blue, green, red));
}

TEST(FlowPngKind, GivesTheTrueVector)
{
    const std::pair<int, Mat3w> files[] = {{FLOW_PNG_KITTI, even(1, 32896, 32960)},
                                           {FLOW_PNG_TARTANAIR, even(32960, 32896, 0)},
                                           {FLOW_PNG_VKITTI, even(65535, 33318, 33386)},
                                           {FLOW_PNG_DSEC, even(1, 33024, 33152)}};
    for (const auto& [kind, image] : files)
    {
        const Decoded read = decodePng(image, kind);
        EXPECT_TRUE(isClose(Mat2f(image.size(), Vec2f(3, 2)), read.flow, 0.003)) << kind;
        EXPECT_EQ("", read.warning);
    }
}

TEST(FlowPngKind, KeepsTartanAirsOccludedVectorsAndDropsClippedOnes)
{
    const Mat3w image({1, 5}, {Vec3w(32960, 32896, 0), Vec3w(32960, 32896, 1), Vec3w(32960, 32896, 10),
                               Vec3w(32960, 32896, 100), Vec3w(65535, 32896, 200)});
    const Mat2f expected({1, 5}, {Vec2f(3, 2), Vec2f(3, 2), Vec2f(3, 2), Vec2f(3, 2), Vec2f::all(NAN)});
    EXPECT_TRUE(sameValues(expected, decodePng(image, FLOW_PNG_TARTANAIR).flow));
    for (const int kind : {FLOW_PNG_VKITTI, FLOW_PNG_DSEC})
        EXPECT_TRUE(std::isnan(decodePng(even(0, 33000, 33000), kind).flow(0, 0)[0]));
}

TEST(FlowPngKind, WhenUnstatedRefusesOrWarnsOfOtherKinds)
{
    for (const ushort mark : {ushort{1}, ushort{255}})
    {
        const Decoded read = decodePng(even(mark, 32896, 32960), FLOW_PNG_UNSTATED);
        EXPECT_EQ(Vec2f(3, 2), read.flow(5, 5));
        EXPECT_EQ("", read.warning);
    }
    const Decoded full = decodePng(even(65535, 32896, 32960), FLOW_PNG_UNSTATED);
    EXPECT_EQ(Vec2f(3, 2), full.flow(5, 5));
    EXPECT_NE(String::npos, full.warning.find("--png-kind"));
    EXPECT_EQ("", decodePng(even(65535, 32896, 32960), FLOW_PNG_KITTI).warning);

    Mat3w varied(12, 16);
    randu(varied, 30000, 35000);
    for (const Mat3w& image : {varied, even(32960, 32896, 0)})
        EXPECT_TRUE(isRefused([&] { decodePng(image, FLOW_PNG_UNSTATED); }, {"blue", "--png-kind"}));
    EXPECT_EQ(varied.size(), decodePng(varied, FLOW_PNG_KITTI).flow.size());
    EXPECT_TRUE(isRefused([&] { decodePng(even(1, 32896, 32960), FLOW_PNG_TARTANAIR); }, {"red"}));
    EXPECT_TRUE(isRefused([&] { decodePng(varied, 5); }, {"pngKind is 5"}));
}

TEST(LibraryFormats, RoundTripOrNameTheMissingLibrary)
{
    const std::tuple<const char*, int, const char*> formats[] = {
        {".flo5", 2, "HDF5"}, {".exr", 2, "OpenEXR"}, {".exr", 3, "OpenEXR"}};
    for (const auto& row : formats)
    {
        const char* extension = std::get<0>(row);
        const int channels = std::get<1>(row);
        SCOPED_TRACE(extension);
        Mat field(300, 7, CV_32FC(channels));
        randu(field, -100, 100);
        field.row(2).setTo(Scalar::all(NAN));
        std::vector<uchar> bytes, again;
        if (!haveFlowFormat(extension))
        {
            EXPECT_TRUE(isRefused([&] { encodeFlow(extension, field, bytes); }, {std::get<2>(row)}));
            continue;
        }
        encodeFlow(extension, field, bytes);
        encodeFlow(extension, field, again);
        EXPECT_EQ(bytes, again);
        EXPECT_TRUE(sameValues(field, decodeFlow(extension, bytes, channels)));
        bytes.resize(bytes.size() / 2);
        EXPECT_TRUE(isRefused([&] { decodeFlow(extension, bytes, channels); }, {"truncated"}));
    }
}

TEST(DepthFiles, HaveOneChannelOrThreeEqualOnes)
{
    Mat1f depth(5, 7);
    randu(depth, 1, 4);
    depth(1, 1) = NAN;
    Mat equal;
    merge(std::vector<Mat>(3, depth), equal);
    for (const char* extension : {".npy", ".pfm", ".exr"})
    {
        if (!haveFlowFormat(extension, 1))
            continue;
        std::vector<uchar> bytes;
        encodeScalarField(extension, depth, bytes);
        EXPECT_TRUE(sameValues(depth, decodeFlow(extension, bytes, 1))) << extension;
        encodeFlow(extension, equal, bytes);
        EXPECT_TRUE(sameValues(depth, decodeFlow(extension, bytes, 1))) << extension;
        encodeFlow(extension, Mat3f(5, 7, Vec3f(1, 1, 2)), bytes);
        EXPECT_TRUE(isRefused([&] { decodeFlow(extension, bytes, 1); }, {"three channels differ"}));
    }
}

TEST(NearestTruth, IsTheKnownOneOfFourThatIsNearest)
{
    const Vec2f unknown = Vec2f::all(NAN);
    const Mat2f estimate({1, 3}, {Vec2f(3, 0), Vec2f(0, 0), unknown});
    const Mat2f truth({2, 6}, {unknown, Vec2f(9, 0), unknown, unknown, unknown, Vec2f(7, 7), Vec2f(4, 0),
                               Vec2f(1, 0), unknown, unknown, unknown, unknown});
    Mat chosen;
    chooseNearestTruth(estimate, truth, chosen);
    EXPECT_TRUE(sameValues(Mat2f({1, 3}, {Vec2f(4, 0), unknown, Vec2f(7, 7)}), chosen));
    EXPECT_TRUE(isRefused([&] { chooseNearestTruth(truth, truth, chosen); }, {"twice the sides"}));
}

} // namespace
} // namespace opencv_test
