// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "surf/stages.hpp"

namespace cv::xflow::surf {
namespace {

//! The side of the detector's tile, and of its part that is not halo.
constexpr int TILE = 32, INNER_TILE = TILE - 2;

Program detectProgram(int depth)
{
    static const KernelFile file = {"surf_detect",
                                    BuildOptions()
                                        .define("DXY_WEIGHT", DXY_WEIGHT)
                                        .define("MAX_LAYERS", MAX_LAYERS)
                                        .define("DETECT_TILE", TILE)
                                        .define("INNER_TILE", INNER_TILE),
                                    {Blob::kernelText()}};
    return {file, BuildOptions().define("GREY", channelType(depth))};
}

const KernelFile& describeProgram()
{
    static const KernelFile file = {"surf_describe", BuildOptions()
                                                         .define("SCALE_PER_SIZE", SCALE_PER_SIZE)
                                                         .define("UPRIGHT_ANGLE", UPRIGHT_ANGLE)
                                                         .define("ORIENTATION_RADIUS", ORIENTATION_RADIUS)
                                                         .define("ORIENTATION_SIGMA", ORIENTATION_SIGMA)
                                                         .define("WINDOW", WINDOW)
                                                         .define("WINDOW_STEP", WINDOW_STEP)
                                                         .define("WINDOWS", WINDOWS)
                                                         .define("CELLS", CELLS)
                                                         .define("CELL_SIDE", CELL_SIDE)
                                                         .define("CELL_STEP", CELL_STEP)
                                                         .define("SAMPLES", SAMPLES)
                                                         .define("SAMPLE_SIGMA", SAMPLE_SIGMA)
                                                         .define("CELL_SIGMA", CELL_SIGMA)};
    return file;
}

constexpr int BLOB_WORDS = sizeof(Blob) / sizeof(int);

} // namespace

void OpenCLStages::integrate(const UMat& grey, Field& integral) const
{
    device.create(integral, grey.size() + Size(1, 1), CV_32SC1);
    const Program program = detectProgram(grey.depth());
    device.launch(program, "sumRows", {Size(1, integral.rows), Size(256, 1)}, reads(grey), writes(integral));
    device.launch(program, "sumColumns", {Size(divUp(integral.cols, 8), 1), Size(8, 32)}, writes(integral));
}

std::vector<Blob> OpenCLStages::detect(const Field& integral, const Detection& detection)
{
    const Program program = detectProgram(CV_8U);
    int tiles = 0;
    for (int octave = 0; octave < detection.octaves; octave++)
        tiles += ((integral.cols >> octave) / INNER_TILE + 1) * ((integral.rows >> octave) / INNER_TILE + 1);
    int fetched = 0;
    const auto fetchUpTo = [&](int end) {
        if (fetched < end)
            device.download(blobs.rowRange(fetched, end), blobsOnHost.rowRange(fetched, end));
        fetched = end;
    };
    int found = std::max(blobs.rows - 1, static_cast<int>(integral.total() / 100));
    // A search that finds more than there is room for still counts them, and is run again.
    do
    {
        device.create(blobs, Size(BLOB_WORDS, 1 + found), CV_32SC1);
        device.launch(program, "clearCount", {Size(1, 1), Size(1, 1)}, writes(blobs));
        device.launch(program, "detect", {Size(tiles, 1), Size(TILE, 8)}, reads(integral), detection.octaves,
                      detection.layers, detection.threshold, writes(blobs));
        device.flush();
        // Frames of a video have about as many blobs each, so one read-back mostly brings them all.
        if (blobsOnHost.size() != blobs.size())
            blobsOnHost = device.createOnHost(blobs.size(), blobs.type());
        fetched = 0;
        fetchUpTo(std::min(1 + lastFound + lastFound / 8, blobs.rows));
        found = blobsOnHost.at<int>(0, 0);
        requireSaneAnswer(found >= 0 && found / detection.layers <= static_cast<int64>(integral.total()));
    } while (found >= blobs.rows);

    lastFound = found;
    fetchUpTo(1 + found);
    const Blob* first = blobsOnHost.ptr<Blob>() + 1;
    return {first, first + found};
}

void OpenCLStages::describe(const Field& integral, std::vector<KeyPoint>& keypoints, bool upright,
                            const UMat& descriptors)
{
    const int total = static_cast<int>(keypoints.size());
    Mat1f given(total, 3);
    for (int i = 0; i < total; i++)
    {
        given(i, 0) = keypoints[i].pt.x;
        given(i, 1) = keypoints[i].pt.y;
        given(i, 2) = keypoints[i].size;
    }
    device.reuse(points, given.size(), CV_32FC1);
    device.reuse(angles, Size(1, total), CV_32FC1);
    device.upload(given, points);
    device.launch(describeProgram(), "describe", {Size(total, 1), Size(64, 1)}, reads(integral),
                  reads(points), static_cast<int>(upright), writes(angles), writes(descriptors));
    Mat1f degrees(total, 1, UPRIGHT_ANGLE);
    if (!upright)
        device.download(angles, degrees);
    for (int i = 0; i < total; i++)
        keypoints[i].angle = degrees(i);
}

void OpenCLStages::startDescribingBlobs(const Field& integral, bool upright, int descriptorSize)
{
    device.reuse(angles, Size(1, lastFound), CV_32FC1);
    if (descriptorSize > 0)
        device.reuse(unordered, Size(descriptorSize, lastFound), CV_32FC1);
    device.launch(describeProgram(), "describe", {Size(lastFound, 1), Size(64, 1)}, reads(integral),
                  reads(blobs.rowRange(1, 1 + lastFound)), static_cast<int>(upright), writes(angles),
                  writes(descriptorSize > 0 ? unordered : ImageStack()));
    device.flush();
}

void OpenCLStages::collectDescriptions(const std::vector<int>& order, std::vector<KeyPoint>& keypoints,
                                       const UMat& descriptors)
{
    const Mat values(order, true);
    device.reuse(places, values.size(), CV_32SC1);
    device.roundTrip(values, places, [&] {
        device.launch(describeProgram(), "reorder", Grid::tiles(values.size(), Size(1, 4), Size(64, 4)),
                      reads(angles), reads(unordered), writes(places), writes(descriptors));
    });
    for (int i = 0; i < values.rows; i++)
        keypoints[i].angle = values.at<float>(i);
}

} // namespace cv::xflow::surf

#endif
