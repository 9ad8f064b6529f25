// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SURF_STAGES_HPP
#define OPENCV_XFLOW_SURF_STAGES_HPP

// The stages of SURF, twice under the same names. test/reference/surf.cpp says what each computes.
// The integral image is CV_32SC1, a pixel larger each way, and wraps around: any box sum is still exact.

#include "cpu/threads.hpp"
#include "cpu/plane.hpp"
#include "ocl/device.hpp"
#include "surf/params.hpp"

namespace cv::xflow::surf {

class CpuStages
{
public:
    using Field = Planes;

    explicit CpuStages(Isa instructionSet) : isa(instructionSet) {}

    //! A float image is rounded to 0..255.
    void integrate(const Mat& grey, Field& integral) const;
    //! In no particular order.
    std::vector<Blob> detect(const Field& integral, const Detection& detection) const;
    //! Sets the angles, and writes `descriptors` of 64 or 128 columns unless it is empty.
    void describe(const Field& integral, std::vector<KeyPoint>& keypoints, bool upright,
                  const Mat& descriptors) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    using Field = UMat;

    explicit OpenCLStages(Device& owner) : device(owner) {}

    void integrate(const UMat& grey, Field& integral) const;
    std::vector<Blob> detect(const Field& integral, const Detection& detection);
    void describe(const Field& integral, std::vector<KeyPoint>& keypoints, bool upright,
                  const UMat& descriptors);

    //! describe() in two steps, for all the blobs of the last detect(). The first does not wait.
    void startDescribingBlobs(const Field& integral, bool upright, int descriptorSize);
    //! `order` has the blob of each keypoint.
    void collectDescriptions(const std::vector<int>& order, std::vector<KeyPoint>& keypoints,
                             const UMat& descriptors);

private:
    Device& device;
    UMat blobs; //!< Their count, then one in each row.
    Mat blobsOnHost;
    ImageStack points, angles, unordered, places;
    int lastFound = 0;
};

} // namespace cv::xflow::surf

#endif
