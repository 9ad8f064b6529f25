// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SURF_PARAMS_HPP
#define OPENCV_XFLOW_SURF_PARAMS_HPP

// The constants and geometry that both backends share. doc/surf.md describes the method.

#include "ocl/program.hpp"

namespace cv::xflow::surf {

constexpr int MAX_OCTAVES = 6, MAX_LAYERS = 8;
//! Makes up for the box filters' departure from Gaussian ones.
constexpr float DXY_WEIGHT = 0.81f;
//! The scale s of a filter of side 1.
constexpr float SCALE_PER_SIZE = 1.2f / 9;
constexpr float UPRIGHT_ANGLE = 270;

//! Orientation: samples within this many s, their Gaussian, and the sliding window in radians.
constexpr int ORIENTATION_RADIUS = 6;
constexpr float ORIENTATION_SIGMA = 2.5f, WINDOW = static_cast<float>(CV_PI / 3), WINDOW_STEP = 0.15f;
constexpr int WINDOWS = 42;

//! The descriptor: 4x4 cells of 9x9 samples, 5 samples apart, and the Gaussians within and over the cells.
constexpr int CELLS = 4, CELL_SIDE = 9, CELL_STEP = 5, SAMPLES = (CELLS - 1) * CELL_STEP + CELL_SIDE;
constexpr float SAMPLE_SIGMA = 2.5f, CELL_SIGMA = 1.5f;

//! The box filters of one layer: the 9x9 pattern, scaled.
struct Filter
{
    int size;

    Filter(int octave, int layer) : size((9 + 6 * layer) << octave) {}
    //! Where line `ninths` of the pattern falls, from the pixel that the filter is centred on.
    int at(int ninths) const { return (2 * size * ninths + 9) / 18 - size / 2; }
    //! The samples of the octave, along a side of `length` pixels, at which the filter fits.
    Range fitsIn(int length, int octave) const
    {
        return {divUp(-at(0), 1U << octave), length < size ? 0 : ((length - at(9)) >> octave) + 1};
    }
};

struct Detection
{
    int octaves, layers;
    float threshold;
};

//! A keypoint as the kernels write it.
XFLOW_KERNEL_STRUCT(Blob, float x, y, size, response; int octave, sign);

//! The blobs' indices: strongest first, and equal ones by position and size.
std::vector<int> rankBlobs(const std::vector<Blob>& blobs);

} // namespace cv::xflow::surf

#endif
