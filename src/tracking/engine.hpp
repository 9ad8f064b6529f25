// SPDX-License-Identifier: Apache-2.0
// Bouguet, "Pyramidal Implementation of the Affine Lucas Kanade Feature Tracker", 2001.
//
// The window round a point is slid over the second frame by Gauss-Newton steps, from the coarsest level to
// the frame itself. The pyramid, the borders and the stopping rules follow OpenCV's CPU results. Gradients
// are made only inside the windows, so a prepared frame is just its pyramid.
#ifndef OPENCV_XFLOW_TRACKING_ENGINE_HPP
#define OPENCV_XFLOW_TRACKING_ENGINE_HPP

#include "driver/workspace.hpp"
#include "tracking/stages.hpp"

namespace cv::xflow::tracking {

//! The settings that PyrLKFlow and PointTracker share.
struct SearchParams : ImageParams
{
    int width = 21, height = 21, maxLevel = 3, maxSteps = 30;
    double epsilon = 0.01, minEigThreshold = 1e-4;

    Settings withSearchSettings(Settings own)
    {
        own.insert(own.end(), {{"winWidth", &width, 3, 1001},
                               {"winHeight", &height, 3, 1001},
                               {"maxLevel", &maxLevel, 0, INT_MAX},
                               {"maxCount", &maxSteps, 0, 100},
                               {"epsilon", &epsilon, 0, 10},
                               {"minEigThreshold", &minEigThreshold, -FLT_MAX, FLT_MAX}});
        return withImageSettings(std::move(own));
    }

    Search search(ErrorKind error) const
    {
        return {width,
                height,
                maxSteps,
                static_cast<float>(epsilon * epsilon),
                static_cast<float>(minEigThreshold),
                error};
    }

    //! Settings that take the same kernels, and leave the self-check's frames two levels.
    SearchParams forProbe(Backend where) const
    {
        SearchParams small;
        static_cast<ImageParams&>(small) = probeParams<ImageParams>(*this, where);
        if (runLengthFor({width, height}) != runLengthFor({small.width, small.height}))
            small.width = 23;
        return small;
    }
};

template <typename Target>
class Engine
{
public:
    using Image = typename Target::Image;

    //! Its first level is the grey frame itself, not a copy.
    struct Pyramid
    {
        std::vector<Image> levels;
    };

    Engine(Target& backend, const SearchParams& settings) : stages(backend.hardware()), params(settings) {}

    void prepare(const Frame<Image>& frame, Pyramid& pyramid)
    {
        int count = 1;
        for (Size size = frame.image.size(); count <= params.maxLevel; count++)
        {
            size = Size(divUp(size.width, 2), divUp(size.height, 2));
            if (size.width <= params.width || size.height <= params.height)
                break;
        }
        pyramid.levels.resize(count);
        pyramid.levels[0] = frame.image;
        stages.fillPyramid(pyramid.levels);
    }

    void estimate(const Pyramid& from, const Pyramid& to, ErrorKind error, const Image& mask,
                  std::vector<Track>& tracks)
    {
        if (!tracks.empty())
            stages.follow(from.levels, to.levels, params.search(error), mask, tracks);
    }

private:
    typename Target::template Stages<CpuStages, OpenCLStages> stages;
    const SearchParams& params;
};

} // namespace cv::xflow::tracking

#endif
