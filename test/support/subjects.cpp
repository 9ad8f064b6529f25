// SPDX-License-Identifier: Apache-2.0
// How to draw a call of each algorithm. Jobs of one subject all list the same settings, so that none of them
// carries over in an object that is used again.
#include "reference/matcher.hpp"
#include "support/dials.hpp"
#include "support/rgbd_scenes.hpp"

namespace opencv_test {
namespace {

void disSettings(Dials dials, int preset)
{
    const int anyPatch = dials.draw.rng.uniform(4, 17);
    const int patch = dials.draw.note(
        "patchSize", dials.draw.variesKernels ? anyPatch : DISFlow::create(preset)->getPatchSize());
    dials.set("patchSize", patch);
    dials.integer("patchStride", dials.draw.isBrief ? patch / 2 : 1, patch);
    dials.integer("finestScale", 0, 3);
    dials.effort("gradientDescentIterations", 0, 2, 12);
    dials.effort("variationalRefinementIterations", 0, 1, 4);
    for (const char* weight : {"Alpha", "Delta", "Gamma", "EdgeWeight"})
        dials.real(("variationalRefinement" + std::string(weight)).c_str(), 0.05, 100);
    for (const char* name : {"useMeanNormalization", "useSpatialPropagation", "useAntialiasing",
                             "useOversampling", "useStillPreference"})
        dials.flag(name);
    dials.integer("coarsestScale", -1, 5);
    dials.set("farMatchingScale",
              preset >= DISFlow::PRESET_MEDIUM ? dials.draw.integer("farMatchingScale", -1, 1) : -1);
    dials.integer("smoothingPasses", 0, preset == DISFlow::PRESET_BEST ? 5 : 0);
    dials.real("variationalRefinementEpsilon", 0.001, 0.1);
    dials.real("variationalRefinementTolerance", 0.01, 0.3);
    for (const char* name : {"useModelFilling", "useDominantMotion"})
        dials.flag(name, preset == DISFlow::PRESET_BEST ? 0.8 : 0);
    if (preset == DISFlow::PRESET_PRECISE)
    {
        dials.effort("preciseIterations", 1, 1, 4);
        dials.set("preciseSmoothing",
                  dials.draw.flag("isFixed") ? dials.draw.real("preciseSmoothing", 4, 200) : 0);
    }
    // The presets differ only in settings, so each keeps to the stages that it is known for.
    for (const char* name :
         {"useContrastNormalization", "useWideSearch", "useEdgeSnapping", "useConsistencyCheck"})
        dials.flag(name, preset == DISFlow::PRESET_BEST ? 0.9 : preset == DISFlow::PRESET_MEDIUM ? 0.3 : 0);
}

void pyramidSettings(Dials dials)
{
    dials.effort("scalesNumber", 1, 2, 5);
    dials.real("scaleStep", 0.4, 0.9);
    dials.flag("useExposureMatching");
    dials.flag("useStillPreference");
    dials.effort("warpingsNumber", 1, 1, 3);
    dials.set("medianFiltering", 1 + 2 * dials.draw.inTurn("medianRadius", 3, 2));
}

void tvl1Settings(Dials dials, int /*preset*/)
{
    pyramidSettings(dials);
    dials.real("tau", 0.05, 0.25);
    dials.real("lambda", 0.01, 1);
    dials.real("theta", 0.05, 1);
    const double gamma = std::max(dials.draw.rng.uniform(-3.0, 2.0), 0.0);
    dials.set("gamma", dials.draw.note("gamma", dials.draw.variesKernels ? gamma : 0));
    dials.set("epsilon", dials.draw.flag("hasEpsilon") ? dials.draw.real("epsilon", 0.005, 0.5) : 0);
    dials.effort("innerIterations", 1, 12, 35);
    dials.effort("outerIterations", 1, 1, 3);
}

void hornSchunckSettings(Dials dials, int /*preset*/)
{
    pyramidSettings(dials);
    dials.real("alpha", 1, 100);
    dials.flag("useDamping");
    dials.flag("useAcceleration");
    dials.effort("iterations", 0, 12, 45);
}

void farnebackSettings(Dials dials, int /*preset*/)
{
    dials.integer("numLevels", 0, 3);
    dials.real("pyrScale", 0.4, 0.95);
    dials.integer("winSize", 3, 25);
    dials.effort("numIters", 1, 1, 3);
    const int anyRadius = dials.draw.rng.uniform(1, 9);
    dials.set("polyN", dials.draw.note("polyN", dials.draw.variesKernels ? anyRadius : 5));
    dials.real("polySigma", 0.8, 2);
    dials.flag("useGaussianWindow");
}

Job denseJob(Draw& draw, Size size, int preset, void (*settings)(Dials, int))
{
    Job job;
    Dials dials = {draw, job};
    settings(dials, preset);
    dials.flag("useWarmStart");
    enum
    {
        ONE_WAY,
        BOTH_WAYS,
        VIDEO
    };
    const int mode = draw.inTurn("mode", 3);
    const bool hasGuess = dials.set("useInitialFlow", draw.inTurn("ignoresGuess", 2, 3) == 0) != 0;
    FlowCase pair = makeFlowCase(size, {1.3f, -0.6f}, draw.rng.next());
    drawTypes(dials, {&pair.frame0, &pair.frame1});
    job.inputs = {pair.frame0, pair.frame1};
    for (int i = 0; i < (mode == BOTH_WAYS ? 2 : 1); i++)
        job.outputs.push_back(hasGuess && draw.flag("hasGuess", 0.8) ? drawField(draw, size)
                                                                     : drawOutput(draw, size, CV_32FC2));
    if (mode == VIDEO)
        job.prelude = [](Algorithm* algorithm, const Arrays& a) {
            algorithm->clear();
            EXPECT_FALSE(dynamic_cast<DenseFlow&>(*algorithm).calcNext(a[0], a[2]));
        };
    job.call = [mode](Algorithm* algorithm, const Arrays& a) {
        auto& flow = dynamic_cast<DenseFlow&>(*algorithm);
        if (mode == ONE_WAY)
            flow.calc(a[0], a[1], a[2]);
        else if (mode == BOTH_WAYS)
            flow.calcBidirectional(a[0], a[1], a[2], a[3]);
        else
            EXPECT_TRUE(flow.calcNext(a[1], a[2]));
        return Mat();
    };
    job.check = [size](const Results& results) {
        for (size_t i = 0; i + 1 < results.size(); i++)
        {
            expectShape(results[i], size, CV_32FC2);
            EXPECT_TRUE(checkRange(results[i])) << "flow " << i << " is not finite";
        }
    };
    return job;
}

template <typename Method>
Subject denseSubject(const char* name, int preset, void (*settings)(Dials, int))
{
    return subjectOf<Method>(
        name, [=] { return Method::create(preset); },
        [=](Draw& draw, Size size) { return denseJob(draw, size, preset, settings); });
}

Job sceneJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    dials.real("lambdaI", 0.002, 0.5);
    dials.real("lambdaD", 0.02, 2);
    dials.real("mu", 5, 300);
    dials.flag("useAcceleration");
    dials.set("finestScale", draw.inTurn("finestScale", 3));
    dials.set("scalesNumber", draw.isBrief ? 2 : draw.integer("scalesNumber", 1, 4));
    dials.effort("warpingsNumber", 1, 1, 2);
    dials.effort("iterations", 1, 12, 35);
    RgbdCase scene = makeRgbdCase(size, draw.rng.next());
    dials.set("fx", scene.camera(0, 0));
    dials.set("fy", scene.camera(1, 1));
    dials.set("cx", scene.camera(0, 2));
    dials.set("cy", scene.camera(1, 2));
    drawTypes(dials, {&scene.image0, &scene.image1});
    const int depth = std::array{CV_16U, CV_32F, CV_64F}[draw.inTurn("depthType", 3)];
    for (Mat* metres : {&scene.depth0, &scene.depth1})
    {
        metres->convertTo(*metres, depth, depth == CV_16U ? 1000 : 1);
        spoil(*metres, draw);
    }
    if (draw.inTurn("lastHasNoDepth", 4) == 3)
        scene.depth0.setTo(0);
    job.inputs = {scene.image0, scene.depth0, scene.image1, scene.depth1};
    job.outputs = {drawOutput(draw, size, CV_32FC3), drawOutput(draw, size, CV_32FC2)};
    const bool isVideo = draw.inTurn("isVideo", 2) != 0;
    if (isVideo)
        job.prelude = [](Algorithm* algorithm, const Arrays& a) {
            algorithm->clear();
            EXPECT_FALSE(dynamic_cast<PDSceneFlow&>(*algorithm).calcNext(a[0], a[1], a[4], a[5]));
        };
    job.call = [isVideo](Algorithm* algorithm, const Arrays& a) {
        auto& method = dynamic_cast<PDSceneFlow&>(*algorithm);
        if (isVideo)
            EXPECT_TRUE(method.calcNext(a[2], a[3], a[4], a[5]));
        else
            method.calc(a[0], a[1], a[2], a[3], a[4], a[5]);
        return Mat();
    };
    job.check = [size, first = Mat1d(scene.depth0), second = Mat1d(scene.depth1)](const Results& results) {
        expectShape(results[0], size, CV_32FC3);
        expectShape(results[1], size, CV_32FC2);
        const auto isValid = [](double z) { return z > 0 && std::isfinite(z); };
        const bool hasSecond = std::any_of(second.begin(), second.end(), isValid);
        int wrong = 0;
        for (int i = 0; i < size.area(); i++)
            for (const float value : results[0].at<Vec3f>(i).val)
                wrong += (hasSecond && isValid(first(i)) ? std::isfinite(value) : std::isnan(value)) ? 0 : 1;
        EXPECT_EQ(0, wrong) << "the motion must be finite where there is depth, and NaN elsewhere";
    };
    return job;
}

Subject sceneSubject(const char* name, int preset)
{
    return subjectOf<PDSceneFlow>(
        name, [preset] { return PDSceneFlow::create(noArray(), preset); }, sceneJob);
}

#ifdef OPENCV_ENABLE_NONFREE
Job surfJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    const double threshold = dials.set("hessianThreshold", draw.real("hessianThreshold", 0.1, 300));
    dials.effort("nOctaves", 1, 2, 6);
    dials.effort("nOctaveLayers", 1, 3, 8);
    dials.flag("upright");
    const int length = dials.set("extended", draw.flag("extended")) != 0 ? 128 : 64;
    const int limit = draw.isBrief || draw.flag("isLimited") ? draw.integer("maxFeatures", 1, 9) : 0;
    dials.set("maxFeatures", limit);
    RNG rng(draw.rng.next());
    Mat image, mask;
    makeTexture(size, rng.next()).convertTo(image, CV_8U);
    drawTypes(dials, {&image});
    if (draw.flag("hasMask", 0.3))
        mask = randomImage(size, CV_8UC1, 0, 3, rng);
    // Given points reach past the image, and give the smallest images something to describe.
    std::vector<KeyPoint> given(draw.inTurn("hasPoints", 2) * 3);
    for (KeyPoint& point : given)
        point = {Point2f(Vec2f(randomImage({2, 1}, CV_32FC1, -9, 9 + size.width, rng))),
                 rng.uniform(1.f, 90.f)};
    job.inputs = {image, mask};
    job.outputs = {Mat()};
    job.call = [given](Algorithm* algorithm, const Arrays& a) {
        std::vector<KeyPoint> points = given;
        dynamic_cast<SURF&>(*algorithm).detectAndCompute(a[0], a[1], points, a[2], !given.empty());
        Mat1f rows;
        for (const KeyPoint& p : points)
            rows.push_back(Mat1f({1, 5}, {p.pt.x, p.pt.y, p.size, p.angle, p.response}));
        return rows;
    };
    job.check = [=](const Results& results) {
        const Mat1f descriptors = results[0], points = results[1];
        ASSERT_EQ(points.rows, descriptors.rows);
        EXPECT_TRUE(given.empty() ? limit == 0 || points.rows <= limit : points.rows == 3);
        for (int i = 0; i < points.rows; i++)
        {
            const double norm = cv::norm(descriptors.row(i));
            EXPECT_EQ(length, descriptors.cols);
            EXPECT_TRUE(norm == 0 || std::abs(norm - 1) < 1e-4) << norm;
            EXPECT_TRUE(points(i, 3) >= 0 && points(i, 3) < 360) << points.row(i);
            if (!given.empty())
                continue;
            const Point pixel(cvRound(points(i, 0)), cvRound(points(i, 1)));
            ASSERT_TRUE(Rect({}, size).contains(pixel)) << points.row(i);
            EXPECT_TRUE(mask.empty() || mask.at<uchar>(pixel) != 0) << points.row(i);
            EXPECT_GE(points(i, 4), static_cast<float>(threshold));
            EXPECT_LE(points(i, 4), points(std::max(i - 1, 0), 4));
        }
    };
    return job;
}
#endif

Mat packMatches(const std::vector<std::vector<DMatch>>& lists)
{
    Mat3f rows;
    for (const std::vector<DMatch>& list : lists)
        for (const DMatch& match : list)
            rows.push_back(Vec3f(match.queryIdx, match.trainIdx, match.distance));
    return rows;
}

//! `size` is the number of queries by that of train rows.
Job matcherJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    const bool isL1 = draw.flag("isL1"), byRadius = draw.inTurn("lastIsByRadius", 3) == 2;
    const int length = draw.integer("length", 1, draw.isBrief ? 20 : 140), k = draw.integer("k", 1, 4);
    const bool crossCheck = draw.flag("crossCheck") && k == 1 && !byRadius;
    dials.set("normType", isL1 ? NORM_L1 : NORM_L2);
    dials.set("crossCheck", crossCheck);
    // Small whole numbers make many ties, and sums that are exact in any order.
    RNG rng(draw.rng.next());
    Mat query = Mat1f(randomImage({length, size.width}, CV_8UC1, 0, 4, rng));
    Mat train = Mat1f(randomImage({length, size.height}, CV_8UC1, 0, 4, rng));
    spoil(query, draw);
    spoil(train, draw);
    const Mat mask = draw.flag("hasMask") ? randomImage({train.rows, query.rows}, CV_8UC1, 0, 3, rng) : Mat();
    const float sum = length + 0.5f, radius = isL1 ? sum : std::sqrt(sum);
    job.inputs = {query, train, mask};
    job.call = [=, isOnHost = draw.keepsMatcherMaskOnHost](Algorithm* algorithm, const Arrays& a) {
        const _InputArray allowed = isOnHost ? _InputArray(mask) : _InputArray(a[2]);
        const auto& matcher = dynamic_cast<const NearestMatcher&>(*algorithm);
        std::vector<std::vector<DMatch>> lists;
        if (byRadius)
            matcher.radiusMatch(a[0], a[1], lists, radius, allowed);
        else
            matcher.knnMatch(a[0], a[1], lists, k, allowed);
        return packMatches(lists);
    };
    job.check = [=](const Results& results) {
        const matcher::Goal goal = {isL1, byRadius ? INT_MAX : k, byRadius ? sum : INFINITY};
        auto lists = reference::nearest(query, {train}, {mask}, goal);
        const auto back = reference::nearest(train, {query}, {mask.empty() ? mask : Mat(mask.t())}, goal);
        for (std::vector<DMatch>& list : lists)
        {
            if (crossCheck && !list.empty() && back[list[0].trainIdx][0].trainIdx != list[0].queryIdx)
                list.clear();
            for (DMatch& match : list)
                match.distance = isL1 ? match.distance : std::sqrt(match.distance);
        }
        EXPECT_TRUE(haveSameBits({packMatches(lists)}, results));
    };
    return job;
}

Job toolsJob(Draw& draw, Size size)
{
    Job job;
    const int depth = std::array{CV_8U, CV_16U, CV_16S, CV_32F}[draw.integer("depthIndex", 0, 3)];
    const int type = CV_MAKETYPE(depth, draw.integer("channels", 1, 4)), tool = draw.inTurn("tool", 3);
    const double maxLength = draw.inTurn("statesLength", 2, 3) != 0 ? draw.real("maxLength", 0.1, 100) : 0;
    RNG rng(draw.rng.next());
    job.inputs = {drawField(draw, size),
                  tool == 1 ? randomImage(size, type, 10, 200, rng) : drawField(draw, size)};
    job.outputs = {drawOutput(draw, size, std::array{CV_8UC3, type, CV_8UC1}[tool]),
                   drawOutput(draw, size, CV_32FC1)};
    job.call = [=](Algorithm* /*none*/, const Arrays& a) {
        if (tool == 0)
            flowToColor(a[0], a[2], maxLength);
        else if (tool == 1)
            warpByFlow(a[1], a[0], a[2]);
        else
            findOcclusions(a[0], a[1], a[2], a[3]);
        return Mat();
    };
    job.check = [=, flow = job.inputs[0]](const Results& results) {
        expectShape(results[0], size, std::array{CV_8UC3, type, CV_8UC1}[tool]);
        int known = 0, wrong = 0;
        for (int i = 0; i < size.area(); i++)
        {
            const bool isKnown = checkRange(flow.at<Vec2f>(i));
            const double value = largestValue(results[0].row(i / size.width).col(i % size.width));
            known += isKnown ? 1 : 0;
            const bool isRight =
                tool == 2 ? value == (results[1].at<float>(i) < 0.5f ? 255 : 0) && (isKnown || value == 255)
                : isKnown ? value > 9.99 && value <= (tool == 0 ? 255 : 200.01)
                          : value == 0;
            wrong += isRight ? 0 : 1;
        }
        EXPECT_EQ(0, wrong);
        const FlowError error = evaluateFlow(asRegion(flow), flow);
        EXPECT_EQ(known, error.validPixels);
        EXPECT_TRUE(known == 0 || error.epe == 0);
    };
    return job;
}

} // namespace

std::vector<Subject> subjects()
{
    std::vector<Subject> all = {
        denseSubject<DISFlow>("dis_ultrafast", DISFlow::PRESET_ULTRAFAST, disSettings),
        denseSubject<DISFlow>("dis_fast", DISFlow::PRESET_FAST, disSettings),
        denseSubject<DISFlow>("dis_medium", DISFlow::PRESET_MEDIUM, disSettings),
        denseSubject<DISFlow>("dis_best", DISFlow::PRESET_BEST, disSettings),
        denseSubject<DISFlow>("dis_precise", DISFlow::PRESET_PRECISE, disSettings),
        denseSubject<TVL1Flow>("tvl1_default", TVL1Flow::PRESET_DEFAULT, tvl1Settings),
        denseSubject<TVL1Flow>("tvl1_classic", TVL1Flow::PRESET_CLASSIC, tvl1Settings),
        denseSubject<TVL1Flow>("tvl1_denseflow", TVL1Flow::PRESET_DENSEFLOW, tvl1Settings),
        denseSubject<HornSchunckFlow>("hs_default", HornSchunckFlow::PRESET_DEFAULT, hornSchunckSettings),
        denseSubject<HornSchunckFlow>("hs_classic", HornSchunckFlow::PRESET_CLASSIC, hornSchunckSettings),
        subjectOf<FarnebackFlow>(
            "farneback", [] { return FarnebackFlow::create(); },
            [](Draw& draw, Size size) { return denseJob(draw, size, 0, farnebackSettings); }),
        sceneSubject("pd_default", PDSceneFlow::PRESET_DEFAULT),
        sceneSubject("pd_classic", PDSceneFlow::PRESET_CLASSIC),
#ifdef OPENCV_ENABLE_NONFREE
        subjectOf<SURF>(
            "surf", [] { return SURF::create(); }, surfJob),
#endif
        subjectOf<NearestMatcher>(
            "matcher", [] { return NearestMatcher::create(); }, matcherJob),
        {"tools", toolsJob},
    };
    for (const Subject& subject : trackingSubjects())
        all.push_back(subject);
    return all;
}

} // namespace opencv_test
