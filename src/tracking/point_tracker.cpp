// SPDX-License-Identifier: Apache-2.0
// Corners, followed from frame to frame. A point that is tracked back to somewhere else than where it came
// from has slipped or been covered (Kalal, Mikolajczyk and Matas, "Forward-Backward Error", 2010).
#include "precomp.hpp"

#include "opencv2/xflow/tracking.hpp"

#include "corners/stages.hpp"
#include "driver/driver.hpp"
#include "frames/lists.hpp"
#include "tracking/engine.hpp"

namespace cv::xflow {
namespace tracking {
namespace {

struct TrackerParams : SearchParams
{
    static constexpr const char* NAME = "xflow_PointTracker";

    corners::Rules corners;
    int maxPoints = 0;
    double maxBackwardError = 0.5;

    Settings settings()
    {
        return withSearchSettings(corners.withCornerSettings(
            {{"maxPoints", &maxPoints, 0, INT_MAX}, {"maxBackwardError", &maxBackwardError, 0, 1e6}}));
    }

    void check() const
    {
        ImageParams::check();
        corners.check();
    }
};

struct Points
{
    std::vector<Point2f> positions;
    std::vector<int> ids;
    int nextId = 0;
};

template <typename Target>
class TrackerEngine : public Engine<Target>
{
public:
    using typename Engine<Target>::Image;
    using typename Engine<Target>::Pyramid;

    TrackerEngine(Target& target, const TrackerParams& settings)
        : Engine<Target>(target, settings), backend(target), cornerStages(target.hardware()), params(settings)
    {}

    Points advance(const Points& last, const Pyramid& from, const Pyramid& to, InputArray mask)
    {
        const Image allowed = backend.input(mask, maskStaging);
        Points points = survivorsOf(last, from, to, allowed);
        const int missing = params.maxPoints - static_cast<int>(points.ids.size());
        if (params.maxPoints > 0 && missing <= 0)
            return points;
        for (const corners::Peak& corner :
             corners::findCorners(cornerStages, to.levels[0], allowed, params.corners, 255,
                                  std::max(missing, 0), points.positions))
        {
            points.positions.emplace_back(corner.x, corner.y);
            points.ids.push_back(points.nextId);
            points.nextId = points.nextId == INT_MAX ? 0 : points.nextId + 1;
        }
        return points;
    }

private:
    Points survivorsOf(const Points& last, const Pyramid& from, const Pyramid& to, const Image& mask)
    {
        std::vector<Track> there, back;
        for (const Point2f& point : last.positions)
            there.push_back({point.x, point.y, point.x, point.y, 0, 0});
        this->estimate(from, to, NO_ERROR_WANTED, mask, there);
        for (const Track& track : there)
            back.push_back({track.toX, track.toY, track.toX, track.toY, 0, 0});
        this->estimate(to, from, NO_ERROR_WANTED, {}, back);

        Points points = {{}, {}, last.nextId};
        const Size size = to.levels[0].size();
        for (size_t i = 0; i < there.size(); i++)
        {
            const Point2f position(there[i].toX, there[i].toY),
                miss = Point2f(back[i].toX, back[i].toY) - last.positions[i];
            const bool isInFrame = position.x >= 0 && position.y >= 0 && position.x <= size.width - 1 &&
                                   position.y <= size.height - 1;
            if (there[i].isFound != 0 && back[i].isFound != 0 && isInFrame &&
                norm(miss) <= params.maxBackwardError)
            {
                points.positions.push_back(position);
                points.ids.push_back(last.ids[i]);
            }
        }
        return points;
    }

    Target& backend;
    typename Target::template Stages<corners::CpuStages, corners::OpenCLStages> cornerStages;
    const TrackerParams& params;
    Image maskStaging;
};

class Tracker final : public Driver<PointTracker, TrackerParams, TrackerEngine>
{
public:
    using Driver::Driver;

    void track(InputArray frame, OutputArray points, OutputArray ids, InputArray mask) override
    {
        const Lock lock(mutex);
        checkImage(frame, "frame");
        checkMask(mask, "mask", frame, "frame");
        checkList(points, "points", 2);
        checkList(ids, "ids", 1);
        const bool hasUMat = mask.isUMat() || points.isUMat() || ids.isUMat();
        // The first frame is paired with itself, with no points to follow yet.
        if (!continuesVideo(frame.size()))
        {
            runNext({frame}, hasUMat, [](auto& /*work*/, bool /*isUnbroken*/) {});
            current = {};
        }
        Points next;
        runNext({frame}, hasUMat, [&](auto& work, bool /*isUnbroken*/) {
            next = work.engine.advance(current, work.prepared[0].pyramid, work.prepared[1].pyramid, mask);
            storeList(Mat(next.positions), points);
            storeList(Mat(next.ids), ids);
        });
        current = std::move(next);
    }

    XFLOW_SETTING(int, MaxPoints, maxPoints)
    XFLOW_SETTING(double, MaxBackwardError, maxBackwardError)

private:
    Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const override
    {
        TrackerParams small;
        static_cast<SearchParams&>(small) = params.forProbe(backend);
        small.corners = params.corners.forProbe();
        small.maxPoints = 4;
        Tracker tracker(small);
        Mat points;
        tracker.track(probeImage(first.image.type(), 0, small), points, noArray(), noArray());
        tracker.track(probeImage(second.image.type(), 1, small), points, noArray(), noArray());
        return points;
    }

    Points current;
};

} // namespace
} // namespace tracking

Ptr<PointTracker> PointTracker::create(int maxPoints)
{
    tracking::TrackerParams params;
    params.maxPoints = maxPoints;
    return makePtr<tracking::Tracker>(params);
}

} // namespace cv::xflow
