// SPDX-License-Identifier: Apache-2.0
#include "support/random_jobs.hpp"

namespace opencv_test {
namespace {

//! RNG's first values follow its seed closely, so neighbouring seeds are scattered first.
uint64 scatter(uint64 value)
{
    for (int i = 0; i < 3; i++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15 + 1;
    return value;
}

Mat copyOf(InputArray array)
{
    Mat copy;
    array.copyTo(copy);
    return copy;
}

} // namespace

int numberFrom(const char* variable, int fallback)
{
    const char* text = std::getenv(variable);
    if (text == nullptr || *text == '\0')
        return fallback;
    char* end = nullptr;
    const long value = std::strtol(text, &end, 10);
    if (*end != '\0' || value < 0 || value > INT_MAX)
        CV_Error(Error::StsBadArg, cv::format("%s is '%s', but must be a whole number", variable, text));
    return static_cast<int>(value);
}

Draw::Draw(int seed, int drawIndex)
    : rng(scatter(static_cast<uint64>(seed) << 32 | drawIndex)),
      record(cv::format("seed %d, draw %d:", seed, drawIndex)), index(drawIndex)
{}

void Draw::mixIn(const std::string& name)
{
    for (const char letter : name)
        rng.state = scatter(rng.state + letter);
}

int Draw::integer(const std::string& name, int low, int high)
{
    return note(name, rng.uniform(low, high + 1));
}

double Draw::real(const std::string& name, double low, double high)
{
    return note(name, low * std::pow(high / low, rng.uniform(0.0, 1.0)));
}

bool Draw::flag(const std::string& name, double chance)
{
    return note(name, rng.uniform(0.0, 1.0) < chance);
}

int Draw::inTurn(const std::string& name, int count, int run)
{
    return note(name, index / run % count);
}

Size Draw::size(int maxSide)
{
    const auto side = [&](const char* name) {
        const int kind = rng.uniform(0, 6), any = rng.uniform(1, maxSide + 1), nudge = rng.uniform(-1, 2);
        const int length = kind == 0 ? 2 + nudge : kind < 3 ? (any + 15) / 16 * 16 + nudge : any;
        return note(name, std::min(length, maxSide));
    };
    const int width = side("width");
    return {width, side("height")};
}

void PrintTo(const Subject& subject, std::ostream* out)
{
    *out << subject.name;
}

std::string subjectName(const testing::TestParamInfo<Subject>& info)
{
    return info.param.name;
}

void configure(Algorithm* algorithm, const Job& job, Backend backend)
{
    if (algorithm == nullptr)
        return;
    FileStorage out(".yml", FileStorage::WRITE | FileStorage::MEMORY);
    out << "backend" << static_cast<int>(backend);
    for (const auto& [name, value] : job.settings)
        out << name << value;
    const FileStorage in(out.releaseAndGetString(), FileStorage::READ | FileStorage::MEMORY);
    algorithm->read(in.root());
}

Call::Call(const Job& what, bool onDevice) : job(what)
{
    for (const auto* group : {&job.inputs, &job.outputs})
        for (const Mat& values : *group)
            add(values, onDevice, {}, {});
}

Call::Call(const Job& what, bool onDevice, Draw& draw) : job(what)
{
    for (const auto* group : {&job.inputs, &job.outputs})
        for (const Mat& values : *group)
        {
            const bool isUMat = onDevice && (arguments.empty() || draw.flag("isUMat", 0.7));
            Point origin;
            Size margin;
            if (draw.flag("isRegion", 0.8))
            {
                origin = {draw.integer("left", 0, 9), draw.integer("top", 0, 2)};
                margin = {draw.integer("right", 0, 9), draw.integer("bottom", 0, 2)};
            }
            add(values, isUMat, origin, margin);
        }
}

void Call::add(const Mat& values, bool isUMat, Point origin, Size margin)
{
    Argument& argument = arguments.emplace_back();
    argument.isUMat = isUMat;
    if (values.empty())
        return;
    argument.place = Rect(origin, values.size());
    argument.before.create(Size(argument.place.br()) + margin, values.type());
    argument.before.reshape(1).setTo(values.depth() >= CV_32F ? NAN : 251);
    values.copyTo(argument.before(argument.place));
    if (isUMat)
    {
        argument.before.copyTo(argument.deviceWhole);
        argument.deviceRegion = argument.deviceWhole(argument.place);
        return;
    }
    argument.whole = argument.before.clone();
    argument.region = argument.whole(argument.place);
}

Arrays Call::arrays()
{
    Arrays list;
    for (Argument& argument : arguments)
        list.push_back(argument.isUMat ? _InputOutputArray(argument.deviceRegion)
                                       : _InputOutputArray(argument.region));
    return list;
}

void Call::prelude(Algorithm* algorithm)
{
    if (job.prelude)
        job.prelude(algorithm, arrays());
}

void Call::run(Algorithm* algorithm)
{
    packed = job.call(algorithm, arrays());
}

Results Call::make(Algorithm* algorithm, Backend backend)
{
    configure(algorithm, job, backend);
    prelude(algorithm);
    run(algorithm);
    return results();
}

//! Scene flow without depth is rightly NaN throughout. Job::check says where NaN belongs.
static testing::AssertionResult hasSameBitsOrIsAllUnknown(const Mat& expected, const Mat& actual)
{
    const bool areUnknown =
        isAllUnknown(expected) && isAllUnknown(actual) && expected.size() == actual.size();
    return areUnknown ? testing::AssertionSuccess() : hasSameBits(expected, actual);
}

Results Call::results() const
{
    Results found;
    for (size_t i = 0; i < arguments.size(); i++)
    {
        const Argument& argument = arguments[i];
        const bool isOutput = i >= job.inputs.size();
        if (isOutput)
            found.push_back(argument.isUMat ? copyOf(argument.deviceRegion) : argument.region.clone());
        if (argument.before.empty())
            continue;
        const Mat expected = argument.before.clone();
        if (isOutput)
            found.back().copyTo(expected(argument.place));
        EXPECT_TRUE(hasSameBitsOrIsAllUnknown(expected, argument.isUMat ? copyOf(argument.deviceWhole)
                                                                        : argument.whole))
            << "argument " << i << " was not written in place, or was written where it must not be";
    }
    found.push_back(packed);
    return found;
}

testing::AssertionResult haveSameBits(const Results& expected, const Results& actual)
{
    for (size_t i = 0; i < expected.size(); i++)
    {
        if (expected[i].empty() && actual[i].empty())
            continue;
        testing::AssertionResult same = hasSameBitsOrIsAllUnknown(expected[i], actual[i]);
        if (!same)
            return same << ", in result " << i;
    }
    return testing::AssertionSuccess();
}

} // namespace opencv_test
