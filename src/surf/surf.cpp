// SPDX-License-Identifier: Apache-2.0
// Bay, Ess, Tuytelaars and Van Gool, "Speeded-Up Robust Features (SURF)", 2008.
//
// A keypoint is a blob: a peak, over position and size, of the Hessian's determinant. Box filters on an
// integral image give that at one cost for any size. The descriptor sums Haar wavelet responses over a grid
// of cells, which is turned to the blob's main gradient.
#include "precomp.hpp"

#include "opencv2/xflow/surf.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "backend/choice.hpp"
#include "backend/transfer.hpp"
#include "frames/grey.hpp"
#include "settings/configurable.hpp"
#include "surf/stages.hpp"

namespace cv::xflow {
namespace surf {
namespace {

//! Given keypoints beyond this, in position or size, would overflow the arithmetic.
constexpr float MAX_COORDINATE = 1e6f;

struct Params : ImageParams
{
    static constexpr const char* NAME = "xflow_SURF";

    double threshold = 0;
    int octaves = 0, layers = 0, maxFeatures = 0;
    bool extended = false, upright = false;

    Settings settings()
    {
        return withImageSettings({{"hessianThreshold", &threshold, 0, 1e9},
                                  {"nOctaves", &octaves, 1, MAX_OCTAVES},
                                  {"nOctaveLayers", &layers, 1, MAX_LAYERS},
                                  {"extended", &extended},
                                  {"upright", &upright},
                                  {"maxFeatures", &maxFeatures, 0, INT_MAX}});
    }

    int descriptorSize() const { return extended ? 128 : 64; }
};

template <typename Target>
struct Workspace
{
    Target backend;
    typename Target::template Stages<CpuStages, OpenCLStages> stages{backend.hardware()};
    typename decltype(stages)::Field integral;
    GreyBuffers<typename Target::Image> buffers;
    typename Target::Image image, descriptors;
};

void checkKeypoints(const std::vector<KeyPoint>& keypoints)
{
    for (size_t i = 0; i < keypoints.size(); i++)
    {
        const KeyPoint& point = keypoints[i];
        if (!(std::abs(point.pt.x) <= MAX_COORDINATE && std::abs(point.pt.y) <= MAX_COORDINATE &&
              point.size > 0 && point.size <= MAX_COORDINATE))
            CV_Error(
                Error::StsBadArg,
                format(
                    "keypoint %zu is at (%g, %g) with size %g; the size must be positive, and all within %g",
                    i, point.pt.x, point.pt.y, point.size, MAX_COORDINATE));
    }
}

//! The blobs that the mask allows, in this order, up to the limit if that is not 0.
std::vector<KeyPoint> toKeypoints(const std::vector<Blob>& blobs, const std::vector<int>& order,
                                  const Mat& mask, size_t limit)
{
    std::vector<KeyPoint> keypoints;
    keypoints.reserve(blobs.size());
    for (const int index : order)
    {
        if (limit > 0 && keypoints.size() == limit)
            break;
        const Blob& blob = blobs[index];
        if (mask.empty() || mask.at<uchar>(cvRound(blob.y), cvRound(blob.x)) != 0)
            keypoints.emplace_back(blob.x, blob.y, blob.size, -1.f, blob.response, blob.octave, blob.sign);
    }
    return keypoints;
}

class Impl final : public Configurable<SURF, Params>
{
public:
    using Configurable::Configurable;

    void detectAndCompute(InputArray image, InputArray mask, std::vector<KeyPoint>& keypoints,
                          OutputArray descriptors, bool useProvidedKeypoints) override
    {
        const Lock lock(mutex);
        checkImage(image, "image");
        checkMask(mask, "mask", image, "image");
        if (useProvidedKeypoints)
            checkKeypoints(keypoints);
        if (descriptors.needed())
            checkOutput(descriptors, "descriptors", descriptors.size(), CV_32FC1);

        const SelfCheck check(Params::NAME, [&](Backend backend) { return probe(backend, image.type()); });
        choice.run(params.backend, image.isUMat() || mask.isUMat() || descriptors.isUMat(),
                   [&](const auto& work) {
                       integrate(*work, image);
                       std::vector<KeyPoint> points =
                           useProvidedKeypoints ? describe(*work, keypoints, descriptors)
                                                : detectAndDescribe(*work, fetchPixels(mask), descriptors);
                       keypoints.swap(points);
                   });
    }

    int descriptorSize() const override { return snapshot().descriptorSize(); }
    int descriptorType() const override { return CV_32F; }
    int defaultNorm() const override { return NORM_L2; }
    bool empty() const override { return false; }

    //! Frees the working memory.
    void clear() override
    {
        const Lock lock(mutex);
        choice.release();
    }

    Backend getLastBackend() const override
    {
        const Lock lock(mutex);
        return choice.lastBackend();
    }

    XFLOW_SETTING(double, HessianThreshold, threshold)
    XFLOW_SETTING(int, NOctaves, octaves)
    XFLOW_SETTING(int, NOctaveLayers, layers)
    XFLOW_SETTING(bool, Extended, extended)
    XFLOW_SETTING(bool, Upright, upright)
    XFLOW_SETTING(int, MaxFeatures, maxFeatures)
    XFLOW_INPUT_RANGE_SETTING

private:
    template <typename Target>
    void integrate(Workspace<Target>& work, InputArray image) const
    {
        const auto frame = work.backend.input(image, work.image);
        if (params.isMeasured(frame.depth()))
            measureRange(work.backend, frame, work.buffers);
        work.stages.integrate(toGrey(work.backend, frame, params.inputRange, RangeUse::Own, {}, work.buffers),
                              work.integral);
    }

    template <typename Target>
    std::vector<KeyPoint> detectAndDescribe(Workspace<Target>& work, const Mat& mask,
                                            OutputArray descriptors) const
    {
        const std::vector<Blob> blobs = work.stages.detect(
            work.integral, {params.octaves, params.layers, static_cast<float>(params.threshold)});
        if constexpr (std::is_same_v<decltype(work.stages), OpenCLStages>)
        {
            const int count = static_cast<int>(blobs.size());
            const bool keepsAll = mask.empty() && (params.maxFeatures == 0 || count <= params.maxFeatures);
            if (keepsAll && count > 0)
            {
                // The device describes the blobs while the host ranks them.
                const Size size(params.descriptorSize(), count);
                const auto written = work.backend.output(descriptors, size, CV_32FC1, work.descriptors);
                work.stages.startDescribingBlobs(work.integral, params.upright, written.cols);
                const std::vector<int> order = rankBlobs(blobs);
                std::vector<KeyPoint> points = toKeypoints(blobs, order, mask, 0);
                work.stages.collectDescriptions(order, points, written);
                work.backend.deliver(written, descriptors);
                return points;
            }
        }
        return describe(work, toKeypoints(blobs, rankBlobs(blobs), mask, params.maxFeatures), descriptors);
    }

    //! Returns the points with their angles.
    template <typename Target>
    std::vector<KeyPoint> describe(Workspace<Target>& work, std::vector<KeyPoint> points,
                                   OutputArray descriptors) const
    {
        if (points.empty())
        {
            if (descriptors.needed())
                descriptors.release();
            return points;
        }
        const Size size(params.descriptorSize(), static_cast<int>(points.size()));
        const auto written = work.backend.output(descriptors, size, CV_32FC1, work.descriptors);
        work.stages.describe(work.integral, points, params.upright, written);
        work.backend.deliver(written, descriptors);
        return points;
    }

    //! The position, size and descriptor of the strongest few keypoints, a row for each.
    Mat probe(Backend backend, int type) const
    {
        Params small = probeParams(params, backend);
        small.threshold = 100;
        small.octaves = 2;
        small.layers = 3;
        small.maxFeatures = 0;
        std::vector<KeyPoint> points;
        Mat descriptors;
        Impl(small).detectAndCompute(probeImage(type, 1, small), noArray(), points, descriptors, false);
        Mat1f rows(std::min(descriptors.rows, 8), 3);
        for (int i = 0; i < rows.rows; i++)
            Mat(Matx13f(points[i].pt.x, points[i].pt.y, points[i].size)).copyTo(rows.row(i));
        // Descriptors have a length of 1, so errors in their values are small.
        if (!rows.empty())
            hconcat(rows.clone(), 10 * descriptors.rowRange(0, rows.rows), rows);
        return rows;
    }

    BackendChoice<Workspace> choice;
};

} // namespace
} // namespace surf

Ptr<SURF> SURF::create(double hessianThreshold, int nOctaves, int nOctaveLayers, bool extended, bool upright)
{
    surf::Params params;
    params.threshold = hessianThreshold;
    params.octaves = nOctaves;
    params.layers = nOctaveLayers;
    params.extended = extended;
    params.upright = upright;
    return makePtr<surf::Impl>(params);
}

} // namespace cv::xflow

#else

cv::Ptr<cv::xflow::SURF> cv::xflow::SURF::create(double, int, int, bool, bool)
{
    CV_Error(Error::StsNotImplemented, "SURF may be patented, so this build leaves it out; build xflow with "
                                       "-DOPENCV_ENABLE_NONFREE=ON to use it");
}

#endif
