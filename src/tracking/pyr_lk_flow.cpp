// SPDX-License-Identifier: Apache-2.0
// Lucas-Kanade behind OpenCV's interface. engine.hpp has the method.
#include "precomp.hpp"

#include "opencv2/xflow/tracking.hpp"

#include "driver/driver.hpp"
#include "frames/lists.hpp"
#include "tracking/engine.hpp"

namespace cv::xflow {
namespace tracking {
namespace {

//! More levels than the largest frame can have.
constexpr int MAX_LEVELS = 16;

struct Params : SearchParams
{
    static constexpr const char* NAME = "xflow_PyrLKFlow";

    bool useInitialFlow = false, reportMinEigenvalues = false;

    Settings settings()
    {
        return withSearchSettings(
            {{"useInitialFlow", &useInitialFlow}, {"reportMinEigenvalues", &reportMinEigenvalues}});
    }
};

//! An argument that is a frame, or a pyramid from cv::buildOpticalFlowPyramid.
class FrameOrPyramid
{
public:
    FrameOrPyramid(InputArray argument, const char* name, int maxLevel)
        : isPyramid(argument.isMatVector() || argument.isUMatVector())
    {
        if (argument.isMatVector())
            takeLevels(argument, onHost, name, maxLevel);
        else if (argument.isUMatVector())
            takeLevels(argument, onDevice, name, maxLevel);
        else
            levels = {argument};
        checkImage(levels[0], name);
    }

    const bool isPyramid;
    std::vector<_InputArray> levels;

private:
    template <typename Image>
    void takeLevels(InputArray argument, std::vector<Image>& images, const char* name, int maxLevel)
    {
        if constexpr (std::is_same_v<Image, Mat>)
            argument.getMatVector(images);
        else
            argument.getUMatVector(images);
        // Every other image may hold gradients, which are cheaper to make again than to read.
        const size_t step = images.size() > 1 && images[1].depth() == CV_16S ? 2 : 1;
        bool isValid = !images.empty();
        for (size_t i = 0;
             i < images.size() && static_cast<int>(levels.size()) <= std::min(maxLevel, MAX_LEVELS);
             i += step)
        {
            const Size finer = i == 0 ? images[0].size() * 2 : images[i - step].size();
            isValid = isValid && images[i].depth() == CV_8U && images[i].type() == images[0].type() &&
                      images[i].size() == Size(divUp(finer.width, 2), divUp(finer.height, 2));
            levels.emplace_back(images[i]);
        }
        if (!isValid)
            CV_Error(
                Error::StsBadArg,
                format("%s is a list, but not a pyramid of 8-bit images from buildOpticalFlowPyramid", name));
    }

    std::vector<Mat> onHost;
    std::vector<UMat> onDevice;
};

//! Also takes pyramids that the caller has built.
template <typename Target>
class OpenEngine : public Engine<Target>
{
public:
    using typename Engine<Target>::Image;
    using typename Engine<Target>::Pyramid;
    using Engine<Target>::Engine;

    Pyramid adopt(Target& backend, const std::vector<_InputArray>& levels, int side)
    {
        Pyramid pyramid;
        for (size_t i = 0; i < levels.size(); i++)
            pyramid.levels.push_back(toGrey(backend, backend.input(levels[i], staging[side][i]), {},
                                            RangeUse::Own, {}, buffers[side][i]));
        return pyramid;
    }

private:
    Image staging[2][MAX_LEVELS + 1];
    GreyBuffers<Image> buffers[2][MAX_LEVELS + 1];
};

std::vector<Track> startTracks(const Mat& starts, const Mat& guesses)
{
    const auto countOf = [](const Mat& points) { return points.empty() ? 0 : points.checkVector(2); };
    if (countOf(starts) != countOf(guesses))
        CV_Error(Error::StsUnmatchedSizes, format("nextPts has %d points as a guess, but prevPts has %d",
                                                  countOf(guesses), countOf(starts)));
    std::vector<Track> tracks(countOf(starts));
    for (size_t i = 0; i < tracks.size(); i++)
    {
        const Point2f from = starts.ptr<Point2f>()[i], to = guesses.ptr<Point2f>()[i];
        tracks[i] = {from.x, from.y, to.x, to.y, 0, 0};
    }
    return tracks;
}

class Impl final : public Driver<PyrLKFlow, Params, OpenEngine>
{
public:
    using Driver::Driver;

    void calc(InputArray prevImg, InputArray nextImg, InputArray prevPts, InputOutputArray nextPts,
              OutputArray status, OutputArray err) override
    {
        const Lock lock(mutex);
        const FrameOrPyramid first(prevImg, "prevImg", params.maxLevel),
            second(nextImg, "nextImg", params.maxLevel);
        checkSameSize(first.levels[0], "prevImg", second.levels[0], "nextImg");
        checkList(nextPts, "nextPts", 2);
        checkList(status, "status", 1);
        checkList(err, "err", 1);
        const Mat starts = readPoints(prevPts, "prevPts");
        // The result takes the shape of the guess, or else of the points.
        Mat ends = params.useInitialFlow && !starts.empty() ? readPoints(nextPts, "nextPts") : starts;
        const std::vector<Track> initial = startTracks(starts, ends);
        const ErrorKind error = !err.needed()                 ? NO_ERROR_WANTED
                                : params.reportMinEigenvalues ? MIN_EIGENVALUE
                                                              : MEAN_DIFFERENCE;

        const SelfCheck check(Params::NAME, [&](Backend backend) {
            return probe(backend, {first.levels[0]}, {second.levels[0]});
        });
        std::vector<Track> tracks;
        const bool hasUMat = first.levels[0].isUMat() || second.levels[0].isUMat() || prevPts.isUMat() ||
                             nextPts.isUMat() || status.isUMat() || err.isUMat();
        runJob(
            hasUMat, [&](auto& work) { follow(work, first, second, error, tracks = initial); },
            [] { return false; });

        std::vector<uchar> found(tracks.size());
        std::vector<float> errors(tracks.size());
        for (size_t i = 0; i < tracks.size(); i++)
        {
            ends.ptr<Point2f>()[i] = {tracks[i].toX, tracks[i].toY};
            found[i] = tracks[i].isFound != 0 ? 1 : 0;
            errors[i] = tracks[i].error;
        }
        storeList(Mat(found), status);
        storeList(Mat(errors), err);
        storeList(ends, nextPts);
    }

    void setWinSize(Size size) override
    {
        change([&](Params& changed) {
            changed.width = size.width;
            changed.height = size.height;
        });
    }
    Size getWinSize() const override
    {
        const Params now = snapshot();
        return {now.width, now.height};
    }

    void setTermCriteria(const TermCriteria& criteria) override
    {
        const Params usual;
        change([&](Params& changed) {
            changed.maxSteps = (criteria.type & TermCriteria::COUNT) != 0
                                   ? std::clamp(criteria.maxCount, 0, 100)
                                   : usual.maxSteps;
            changed.epsilon = (criteria.type & TermCriteria::EPS) != 0
                                  ? std::clamp(criteria.epsilon, 0.0, 10.0)
                                  : usual.epsilon;
        });
    }
    TermCriteria getTermCriteria() const override
    {
        const Params now = snapshot();
        return {TermCriteria::COUNT + TermCriteria::EPS, now.maxSteps, now.epsilon};
    }

    void setFlags(int flags) override
    {
        change([&](Params& changed) {
            changed.useInitialFlow = (flags & OPTFLOW_USE_INITIAL_FLOW) != 0;
            changed.reportMinEigenvalues = (flags & OPTFLOW_LK_GET_MIN_EIGENVALS) != 0;
        });
    }
    int getFlags() const override
    {
        const Params now = snapshot();
        return (now.useInitialFlow ? OPTFLOW_USE_INITIAL_FLOW : 0) |
               (now.reportMinEigenvalues ? OPTFLOW_LK_GET_MIN_EIGENVALS : 0);
    }

    XFLOW_SETTING(int, MaxLevel, maxLevel)
    XFLOW_SETTING(double, MinEigThreshold, minEigThreshold)

private:
    template <typename Work>
    void follow(Work& work, const FrameOrPyramid& first, const FrameOrPyramid& second, ErrorKind error,
                std::vector<Track>& tracks) const
    {
        if (tracks.empty())
            return;
        const bool areFrames = !first.isPyramid && !second.isPyramid;
        if (areFrames)
            work.preparePair({work.input({first.levels[0]}, 0), work.input({second.levels[0]}, 1)}, false);
        const auto pyramidOf = [&](const FrameOrPyramid& argument, int side) {
            if (argument.isPyramid)
                return work.engine.adopt(work.backend, argument.levels, side);
            if (!areFrames)
                work.prepareAlone(work.input({argument.levels[0]}, side), work.prepared[side]);
            auto pyramid = work.prepared[side].pyramid;
            // The caller's frame must not be held after the call.
            work.prepared[side].pyramid.levels[0].release();
            return pyramid;
        };
        work.engine.estimate(pyramidOf(first, 0), pyramidOf(second, 1), error, {}, tracks);
    }

    Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const override
    {
        Params small;
        static_cast<SearchParams&>(small) = params.forProbe(backend);
        const Mat1f starts({5, 2}, {8, 9, 30.5f, 22, 51, 14.25f, 40, 39, 66, 30});
        Mat ends, errors;
        Impl(small).calc(probeImage(first.image.type(), 0, small), probeImage(second.image.type(), 1, small),
                         starts, ends, noArray(), errors);
        hconcat(ends.clone(), 0.1 * errors, ends);
        return ends;
    }
};

} // namespace
} // namespace tracking

Ptr<PyrLKFlow> PyrLKFlow::create(Size winSize, int maxLevel, TermCriteria crit, int flags,
                                 double minEigThreshold)
{
    Ptr<PyrLKFlow> method = makePtr<tracking::Impl>(tracking::Params());
    method->setWinSize(winSize);
    method->setMaxLevel(maxLevel);
    method->setTermCriteria(crit);
    method->setFlags(flags);
    method->setMinEigThreshold(minEigThreshold);
    return method;
}

} // namespace cv::xflow
