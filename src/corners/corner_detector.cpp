// SPDX-License-Identifier: Apache-2.0
// Shi and Tomasi, "Good Features to Track", 1994.
//
// A window can be followed if its gradients point in more than one direction, that is, if the smaller
// eigenvalue of their summed products is large. The corners are the strongest peaks of that response, kept
// apart. The filters, the borders and the order of ties follow OpenCV's CPU results.
#include "precomp.hpp"

#include "opencv2/xflow/tracking.hpp"

#include "backend/choice.hpp"
#include "corners/stages.hpp"
#include "frames/grey.hpp"
#include "frames/lists.hpp"
#include "settings/configurable.hpp"

namespace cv::xflow {
namespace corners {
namespace {

struct Params : Rules
{
    static constexpr const char* NAME = "xflow_CornerDetector";

    int backend = BACKEND_AUTO, maxCorners = 0;

    Settings settings()
    {
        return withCornerSettings(
            {{"backend", &backend, BACKEND_AUTO, BACKEND_OPENCL}, {"maxCorners", &maxCorners, 0, INT_MAX}});
    }
};

template <typename Target>
struct Workspace
{
    Target backend;
    typename Target::template Stages<CpuStages, OpenCLStages> stages{backend.hardware()};
    GreyBuffers<typename Target::Image> buffers;
    typename Target::Image image, mask;
};

class Impl final : public Configurable<CornerDetector, Params>
{
public:
    using Configurable::Configurable;

    void detect(InputArray image, OutputArray corners, InputArray mask, OutputArray quality) override
    {
        const Lock lock(mutex);
        checkImage(image, "image");
        checkMask(mask, "mask", image, "image");
        checkList(corners, "corners", 2);
        checkList(quality, "quality", 1);
        const SelfCheck check(Params::NAME, [&](Backend backend) { return probe(backend, image.type()); });
        choice.run(params.backend, image.isUMat() || mask.isUMat() || corners.isUMat() || quality.isUMat(),
                   [&](const auto& work) {
                       std::vector<Point2f> points;
                       std::vector<float> responses;
                       for (const Peak& peak : find(*work, image, mask))
                       {
                           points.emplace_back(peak.x, peak.y);
                           responses.push_back(peak.response);
                       }
                       storeList(Mat(points), corners);
                       storeList(Mat(responses), quality);
                   });
    }

    void collectGarbage() override
    {
        const Lock lock(mutex);
        choice.release();
    }

    Backend getLastBackend() const override
    {
        const Lock lock(mutex);
        return choice.lastBackend();
    }

private:
    template <typename Target>
    std::vector<Peak> find(Workspace<Target>& work, InputArray image, InputArray mask) const
    {
        auto grey = work.backend.input(image, work.image);
        const auto allowed = work.backend.input(mask, work.mask);
        const bool staysAsItIs = grey.type() == CV_32FC1;
        if (!staysAsItIs && grey.depth() != CV_8U)
            measureRange(work.backend, grey, work.buffers);
        if (!staysAsItIs)
            grey = toGrey(work.backend, grey, {}, RangeUse::Own, {}, work.buffers);
        return findCorners(work.stages, grey, allowed, params, staysAsItIs ? 1 : 255, params.maxCorners);
    }

    //! The strongest few corners, with the logarithms of their responses.
    Mat probe(Backend backend, int type) const
    {
        Mat points, responses, rows;
        Impl({params.forProbe(), backend, 4}).detect(probeImage(type, 1, {}), points, noArray(), responses);
        if (points.empty())
            return points;
        log(responses, responses);
        hconcat(points.reshape(1), responses, rows);
        return rows;
    }

    BackendChoice<Workspace> choice;
};

} // namespace
} // namespace corners

Ptr<CornerDetector> CornerDetector::create(int maxCorners, double qualityLevel, double minDistance,
                                           int blockSize, int gradientSize, bool useHarrisDetector, double k)
{
    const corners::Rules rules = {qualityLevel, minDistance, k, blockSize, gradientSize, useHarrisDetector};
    return makePtr<corners::Impl>(corners::Params{rules, BACKEND_AUTO, maxCorners});
}

} // namespace cv::xflow
