// SPDX-License-Identifier: Apache-2.0
#include "video/selection.hpp"

#include "messages.hpp"

#include <utility>

namespace app {
namespace {

Moment parseMoment(const std::string& name, const std::string& text)
{
    if (text.back() != 's')
    {
        if (text.find_first_not_of("-0123456789") != std::string::npos)
            throw UsageError(name + " is " + quote(text) +
                             ", but must be a frame such as 30, or a time such as 1.5s");
        return {static_cast<double>(parseInteger(name, text, 0, INT_MAX))};
    }
    const double seconds = parseReal(name, text.substr(0, text.size() - 1));
    if (seconds < 0)
        throw UsageError(name + " is " + text + ", but must not be negative");
    return {seconds, true};
}

class ChosenFrames : public FrameSource
{
public:
    ChosenFrames(std::unique_ptr<FrameSource> source, const Selection& selection)
        : source_(std::move(source)), selection_(selection), sourceRate_(source_->framesPerSecond()),
          slack_(sourceRate_ > 250 ? 0.25 / sourceRate_ : 0.001)
    {}

    std::optional<Frame> next() override
    {
        // Whatever follows the last frame that is wanted may be damaged, and is not read.
        while (selection_.end.isTime || framesRead_ < selection_.end.value)
        {
            std::optional<Frame> frame = source_->next();
            framesRead_++;
            if (!frame || hasReached(frame->place, selection_.end))
                break;
            if (hasReached(frame->place, selection_.start) && isChosen(frame->place))
                return frame;
        }
        if (!first_ && framesRead_ > 1)
            throw std::runtime_error("it has no frames from --start to --end");
        return {};
    }

    double statedFrames() const override
    {
        const auto numberOf = [&](Moment moment) { return moment.value * (moment.isTime ? sourceRate_ : 1); };
        const double end = std::min(source_->statedFrames(), numberOf(selection_.end));
        const double share = sourceRate_ > 0 ? framesPerSecond() / sourceRate_ : 1.0 / selection_.every;
        return std::max(end - numberOf(selection_.start), 0.0) * share;
    }

    double framesPerSecond() const override
    {
        return selection_.framesPerSecond > 0 ? std::min(selection_.framesPerSecond, sourceRate_)
                                              : sourceRate_ / selection_.every;
    }

    std::vector<std::string> warnings() const override { return source_->warnings(); }

private:
    double timeOf(const FramePlace& place) const
    {
        if (std::isnan(place.time))
            throw std::runtime_error("its frames have no times, so count in frames and use --every");
        return place.time + slack_;
    }

    bool hasReached(const FramePlace& place, Moment moment) const
    {
        return (moment.isTime ? timeOf(place) : static_cast<double>(place.number)) >= moment.value;
    }

    bool isChosen(const FramePlace& place)
    {
        if (!first_)
            first_ = place;
        if (selection_.framesPerSecond == 0)
            return (place.number - first_->number) % selection_.every == 0;
        // The first frame in each period of 1 / fps seconds.
        const double period = std::floor((timeOf(place) - first_->time) * selection_.framesPerSecond);
        return std::exchange(lastPeriod_, period) < period;
    }

    std::unique_ptr<FrameSource> source_;
    Selection selection_;
    double sourceRate_;
    double slack_; //!< Time stamps are rounded, often to milliseconds.
    double framesRead_ = 0, lastPeriod_ = -1;
    std::optional<FramePlace> first_;
};

} // namespace

std::string Moment::text() const
{
    return std::isinf(value) ? "none" : cv::format(isTime ? "%.15gs" : "%.15g", value);
}

Options selectionOptions()
{
    return {{"--start", "N|Ns", "the first frame, counted from 0 or in seconds, as in 30 or 1.5s"},
            {"--end", "N|Ns", "stop before this frame"},
            {"--every", "N", "use every Nth frame"},
            {"--fps", "F", "use at most F frames a second"}};
}

Selection parseSelection(const Arguments& arguments)
{
    Selection selection;
    selection.start = parseMoment("--start", arguments.get("--start", "0"));
    if (arguments.has("--end"))
        selection.end = parseMoment("--end", arguments.get("--end"));
    if (selection.start.isTime == selection.end.isTime && selection.end.value <= selection.start.value)
        throw UsageError("--end must come after --start");
    selection.every = parseInteger("--every", arguments.get("--every", "1"), 1, INT_MAX);
    if (!arguments.has("--fps"))
        return selection;
    selection.framesPerSecond = parseReal("--fps", arguments.get("--fps"));
    if (selection.framesPerSecond <= 0 || arguments.has("--every"))
        throw UsageError("--fps must be positive, and does not go with --every");
    return selection;
}

std::unique_ptr<FrameSource> selectFrames(std::unique_ptr<FrameSource> source, const Selection& selection)
{
    return std::make_unique<ChosenFrames>(std::move(source), selection);
}

} // namespace app
