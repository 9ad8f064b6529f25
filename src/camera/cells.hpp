// SPDX-License-Identifier: Apache-2.0
// The camera's motion is judged on a coarse grid of square cells, so little has to leave the device.
#ifndef OPENCV_XFLOW_CAMERA_CELLS_HPP
#define OPENCV_XFLOW_CAMERA_CELLS_HPP

#include "backend/backends.hpp"
#include "opencv2/xflow/global_motion.hpp"

namespace cv::xflow::camera {

constexpr int CELL_COUNT = 4096;

//! The whole cells that fit in a frame.
struct Cells
{
    //! About CELL_COUNT of them.
    explicit Cells(Size frameSize)
        : Cells(frameSize, cvCeil(std::sqrt(frameSize.area() / double(CELL_COUNT))))
    {}
    Cells(Size frameSize, int cellSide)
        : frame(frameSize), side(std::min({cellSide, frame.width, frame.height})),
          count(frame.width / side, frame.height / side)
    {}

    Point centreOf(int column, int row) const { return {column * side + side / 2, row * side + side / 2}; }

    Size frame;
    int side;
    Size count;
};

//! Reads a value for each cell, on the device for a UMat. It keeps its kernels between calls.
class CellReader
{
public:
    explicit CellReader(bool overlapsOtherThreads = false) : overlaps(overlapsOtherThreads) {}

    //! The vector at each centre.
    Mat2f vectors(InputArray flow);
    //! The mean of a few pixels of each cell, from 0 to 255. Of colour it takes the green.
    Mat1f thumbnail(InputArray frame);

private:
    //! For each of `count` channels from `first` on, the mean of `taps` x `taps` pixels of each cell.
    Mat read(InputArray image, int first, int count, int taps);

    const bool overlaps;
    KeptBackend kept;
    ImageStack means;
};

//! A pixel and its vector.
struct Match
{
    Point2f from, vector;

    Point2d to() const { return Point2d(from) + Point2d(vector); }
};

//! Those of the cells whose vectors are known.
std::vector<Match> matchesOf(const Mat2f& vectors, const Cells& cells);
GlobalMotion fitModel(std::vector<Match> matches, int model, Size frame);
Point2d mapped(const Matx33d& matrix, Point2d point);

//! What two thumbnails say about their frames.
enum class Relation
{
    FOLLOWED,   //!< Nothing speaks against the flow.
    UNFOLLOWED, //!< The flow means nothing, as a frame is blank or has moved too far.
    CUT
};
Relation compareScenes(const Mat1f& first, const Mat1f& second, const Mat2f& vectors, const Cells& cells);

CameraMotion judgeCamera(const Mat1f& first, const Mat1f& second, const Mat2f& vectors, Size frame);

} // namespace cv::xflow::camera

#endif
