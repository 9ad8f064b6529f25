// SPDX-License-Identifier: Apache-2.0
#include "support/plain_scenes.hpp"

#include "reference/sampling.hpp"

namespace opencv_test {
namespace {

using cv::xflow::reference::generate;

const Size FRAME(320, 256);
const Vec2f CENTRE(FRAME.width / 2.f, FRAME.height / 2.f);
constexpr int MARGIN = 24;
constexpr auto TURN = static_cast<float>(CV_2PI);

Mat2f truthOf(const Motion& motion)
{
    return generate<Vec2f>(FRAME, [&](int x, int y) { return motion(Vec2f(x, y) - CENTRE); });
}

FlowCase record(const Mat1f& first, const Mat1f& second, const Mat2f& truth, const Camera& camera)
{
    RNG rng(camera.seed + 1000);
    const auto frameOf = [&](const Mat1f& image) {
        Mat1f noise(FRAME);
        rng.fill(noise, RNG::NORMAL, 0, camera.noise);
        Mat frame;
        Mat(image + noise).convertTo(frame, camera.depth, camera.depth == CV_16U ? 64 : 1);
        return frame;
    };
    return {"", frameOf(first), frameOf(second * camera.exposure), truth};
}

Mat2f withMargin(const Mat2f& truth)
{
    const Rect inner(MARGIN, MARGIN, FRAME.width - 2 * MARGIN, FRAME.height - 2 * MARGIN);
    Mat2f result(FRAME, Vec2f::all(NAN));
    truth(inner).copyTo(result(inner));
    return result;
}

//! `waves` have a frequency in x and in y, and a phase.
FlowCase makeWaves(const Motion& motion, const std::vector<Vec3f>& waves, float amplitude,
                   const Camera& camera)
{
    const Mat2f truth = truthOf(motion);
    const auto image = [&](float time) {
        return generate<float>(FRAME, [&](int x, int y) {
            const Vec2f at = Vec2f(x, y) + truth(y, x) * time;
            float sum = 0;
            for (const Vec3f& wave : waves)
                sum += std::sin(wave.dot(Vec3f(at[0], at[1], 1)));
            return 128 + amplitude * sum;
        });
    };
    return record(image(1), image(0), withMargin(truth), camera);
}

void addDot(Mat1f& image, Vec2f centre, float brightness)
{
    const Rect area = Rect(cvRound(centre[0]) - 3, cvRound(centre[1]) - 3, 7, 7) & Rect(Point(), FRAME);
    for (int y = area.y; y < area.br().y; y++)
    {
        for (int x = area.x; x < area.br().x; x++)
            image(y, x) += brightness * std::exp(-0.9f * (Vec2f(x, y) - centre).dot(Vec2f(x, y) - centre));
    }
}

} // namespace

Motion shiftBy(float u, float v)
{
    return similarity(0, 0, {u, v});
}

Motion similarity(float angle, float zoom, Vec2f shift)
{
    return [=](const Vec2f& at) { return shift + at * zoom + Vec2f(-at[1], at[0]) * angle; };
}

Motion shear(float amplitude, float length)
{
    return [=](const Vec2f& at) {
        return Vec2f(std::cos(TURN * at[1] / length), std::sin(TURN * at[0] / length)) * amplitude;
    };
}

Motion vortex(float speed, float radius)
{
    return [=](const Vec2f& at) {
        const float squared = at.dot(at) + 1e-3f;
        return Vec2f(-at[1], at[0]) *
               (-speed / 0.638f * radius * std::expm1(-squared / (radius * radius)) / squared);
    };
}

Motion turbulence(float shortest, uint64 seed)
{
    RNG rng(seed);
    std::vector<Vec4f> waves(60);
    for (Vec4f& wave : waves)
    {
        const float length = shortest * std::pow(FRAME.width / shortest, rng.uniform(0.f, 1.f)),
                    angle = rng.uniform(0.f, TURN);
        wave = {TURN / length * std::cos(angle), TURN / length * std::sin(angle), rng.uniform(0.f, TURN),
                0.0025f * std::pow(length, 1.6f)};
    }
    return [waves](const Vec2f& at) {
        Vec2f sum;
        for (const Vec4f& wave : waves)
            sum += Vec2f(-wave[1], wave[0]) * (wave[3] * std::sin(wave.dot(Vec4f(at[0], at[1], 1, 0))));
        return sum;
    };
}

Mat1b makeHoles(Size size, uint64 seed)
{
    RNG rng(seed);
    Mat1b mask(size, 255);
    for (int i = 0; i < 7; i++)
    {
        const int x = rng.uniform(0, size.width), y = rng.uniform(0, size.height);
        circle(mask, Point(x, y), 20, 0, FILLED);
    }
    return mask;
}

FlowCase makeParticles(const Motion& motion, double density, const Camera& camera)
{
    RNG rng(camera.seed);
    Mat1f first(FRAME, 12.f), second(FRAME, 12.f);
    for (int i = 0; i < density * FRAME.area(); i++)
    {
        const float x = rng.uniform(0.f, 1.f) * FRAME.width, y = rng.uniform(0.f, 1.f) * FRAME.height,
                    brightness = rng.uniform(50.f, 220.f);
        addDot(first, {x, y}, brightness);
        addDot(second, Vec2f(x, y) + motion(Vec2f(x, y) - CENTRE), brightness);
    }
    return record(first, second, withMargin(truthOf(motion)), camera);
}

FlowCase makeSpeckle(const Motion& motion, Vec2f lengths, const Camera& camera)
{
    RNG rng(camera.seed);
    std::vector<Vec3f> waves(100);
    for (Vec3f& wave : waves)
    {
        const float frequency = TURN / lengths[0] * std::pow(lengths[0] / lengths[1], rng.uniform(0.f, 1.f)),
                    angle = rng.uniform(0.f, TURN);
        wave = {frequency * std::cos(angle), frequency * std::sin(angle), rng.uniform(0.f, TURN)};
    }
    return makeWaves(motion, waves, 5, camera);
}

FlowCase makePlaid(const Motion& motion, float period, const Camera& camera)
{
    return makeWaves(motion, {{TURN / period, 0, 0}, {0, TURN / period, 0}}, 50, camera);
}

FlowCase makeWarped(const Mat& image, const Motion& motion, const Camera& camera)
{
    const Rect part(Point(image.size() - FRAME) / 2, FRAME);
    // cv::remap works in 32nds of a pixel, so the truth is rounded to those.
    Mat2f truth = Mat2f(Mat2i(truthOf(motion) * 32)) / 32;
    const Mat2f positions =
        generate<Vec2f>(FRAME, [&](int x, int y) { return Vec2f(x + part.x, y + part.y) + truth(y, x); });
    Mat1f moved;
    cv::remap(Mat1f(image), moved, positions, noArray(), INTER_LANCZOS4, BORDER_REFLECT);
    truth.forEach([&](Vec2f& vector, const int* at) {
        if (!Rect2f(0, 0, FRAME.width - 1, FRAME.height - 1).contains(Point2f(Vec2f(at[1], at[0]) + vector)))
            vector = Vec2f::all(NAN);
    });
    return record(moved, image(part), truth, camera);
}

std::vector<FlowCase> makeSmoothCases(const std::vector<std::string>& photographs)
{
    const std::tuple<const char*, Motion, double> kinds[] = {
        {"turn of 2 degrees", similarity(0.035f, 0), 0},
        {"turn of 8 degrees", similarity(0.14f, 0), 0},
        {"zoom of 3%", similarity(0, 0.03f), 0},
        {"zoom of 12%", similarity(0, 0.12f), 0},
        {"shift, noise 3", shiftBy(5, -3), 3},
        {"shift, noise 6", shiftBy(3.4f, -1.7f), 6},
        {"turn and zoom, noise 10", similarity(0.02f, 0.01f, {2, 1}), 10}};
    std::vector<FlowCase> cases;
    for (const std::string& photograph : photographs)
    {
        for (const auto& [kind, motion, noise] : kinds)
        {
            cases.push_back(makeWarped(readSample(photograph), motion, {noise, 1, cases.size() + 1}));
            cases.back().name = photograph + ", " + kind;
        }
    }
    return cases;
}

} // namespace opencv_test
