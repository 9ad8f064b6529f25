// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "surf/stages.hpp"

#include <cstring>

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
    std::vector<Blob> rows;
    const auto fetchUpTo = [&](int end) {
        const int first = static_cast<int>(rows.size());
        rows.resize(end);
        if (first < end)
            device.download(blobs.rowRange(first, end), Mat(end - first, BLOB_WORDS, CV_32SC1, &rows[first]));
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
        rows.clear();
        fetchUpTo(std::min(1 + lastFound + lastFound / 8, blobs.rows));
        std::memcpy(&found, rows.data(), sizeof(found));
        requireSaneAnswer(found >= 0 && found / detection.layers <= static_cast<int64>(integral.total()));
    } while (found >= blobs.rows);

    lastFound = found;
    fetchUpTo(1 + found);
    rows.front() = rows.back();
    rows.pop_back();
    return rows;
}

void OpenCLStages::describe(const Field& integral, std::vector<KeyPoint>& keypoints, bool upright,
                            const UMat& descriptors)
{
    const int total = static_cast<int>(keypoints.size());
    Mat4f given(total, 1);
    for (int i = 0; i < total; i++)
        given(i) = Vec4f(keypoints[i].pt.x, keypoints[i].pt.y, keypoints[i].size, 0);
    device.reuse(points, given.size(), CV_32FC4);
    device.reuse(angles, given.size(), CV_32FC1);
    device.upload(given, points);
    device.launch(describeProgram(), "describe", {Size(total, 1), Size(64, 1)}, reads(integral),
                  reads(points), static_cast<int>(upright), writes(angles), writes(descriptors));
    Mat1f degrees(total, 1, UPRIGHT_ANGLE);
    if (!upright)
        device.download(angles, degrees);
    for (int i = 0; i < total; i++)
        keypoints[i].angle = degrees(i);
}

} // namespace cv::xflow::surf

#endif
