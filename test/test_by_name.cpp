// SPDX-License-Identifier: Apache-2.0
// Methods and settings by name.
#include "test_precomp.hpp"

#include "support/random_jobs.hpp"

namespace opencv_test {
namespace {

std::map<String, double> valuesOf(const Algorithm& algorithm)
{
    std::map<String, double> values;
    for (const SettingInfo& setting : listSettings(algorithm))
        values[setting.name] = setting.value;
    return values;
}

TEST(ByName, FactoryGivesEachPreset)
{
    const std::map<String, Ptr<DenseFlow>> expected = {
        {"dis ultrafast", DISFlow::create(DISFlow::PRESET_ULTRAFAST)},
        {"dis fast", DISFlow::create(DISFlow::PRESET_FAST)},
        {"dis medium", DISFlow::create(DISFlow::PRESET_MEDIUM)},
        {"dis best", DISFlow::create(DISFlow::PRESET_BEST)},
        {"dis precise", DISFlow::create(DISFlow::PRESET_PRECISE)},
        {"tvl1 default", TVL1Flow::create(TVL1Flow::PRESET_DEFAULT)},
        {"tvl1 classic", TVL1Flow::create(TVL1Flow::PRESET_CLASSIC)},
        {"tvl1 denseflow", TVL1Flow::create(TVL1Flow::PRESET_DENSEFLOW)},
        {"hs default", HornSchunckFlow::create(HornSchunckFlow::PRESET_DEFAULT)},
        {"hs classic", HornSchunckFlow::create(HornSchunckFlow::PRESET_CLASSIC)},
        {"farneback default", FarnebackFlow::create()},
        {"farneback fast", FarnebackFlow::create(3, 0.5, false, 15, 3, 5, 1.2, 0)}};
    size_t count = 0;
    for (const DenseFlowMethod& method : listDenseFlowMethods())
    {
        EXPECT_EQ(valuesOf(*createDenseFlow(method.name, method.defaultPreset)),
                  valuesOf(*createDenseFlow(method.name)));
        for (const String& preset : method.presets)
            EXPECT_EQ(valuesOf(*expected.at(method.name + " " + preset)),
                      valuesOf(*createDenseFlow(method.name, preset)));
        count += method.presets.size();
    }
    EXPECT_EQ(expected.size(), count);
    EXPECT_EQ(valuesOf(*DISFlow::create()), valuesOf(*createDenseFlow()));
}

TEST(ByName, UnknownNamesAreRefusedWithTheKnownOnes)
{
    EXPECT_TRUE(isRefused([] { createDenseFlow("raft"); }, {"'raft'", "dis, tvl1"}));
    EXPECT_TRUE(isRefused([] { createDenseFlow("hs", "fast"); }, {"'fast'", "default or classic"}));
    EXPECT_TRUE(isRefused([] { getSetting(*createDenseFlow(), "size"); }, {"'size'", "patchSize"}));
    EXPECT_TRUE(isRefused([] { listSettings(*BFMatcher::create()); }, {"xflow"}));
}

TEST(ByName, SettingIsThatOfTheSetter)
{
    const Ptr<TVL1Flow> method = TVL1Flow::create();
    setSetting(*method, "lambda", 0.5);
    EXPECT_EQ(0.5, method->getLambda());
    method->setWarpingsNumber(7);
    EXPECT_EQ(7, getSetting(*method, "warpingsNumber"));
}

TEST(ByName, ListedLimitsAreTheTrueOnes)
{
    for (const Subject& subject : subjects())
        for (const SettingInfo& setting :
             subject.lastBackend ? listSettings(*subject.create()) : std::vector<SettingInfo>())
        {
            SCOPED_TRACE(subject.name + " " + setting.name);
            const Ptr<Algorithm> algorithm = subject.create();
            const auto before = valuesOf(*algorithm);
            std::vector<double> wrong = {NAN, setting.lowest - 1 - std::abs(setting.lowest),
                                         setting.highest + 1 + std::abs(setting.highest)};
            if (setting.isWhole)
                wrong.push_back(setting.lowest + 0.5);
            for (const double value : wrong)
                EXPECT_TRUE(isRefused([&] { setSetting(*algorithm, setting.name, value); }, {setting.name}))
                    << value;
            setSetting(*algorithm, setting.name, setting.value);
            EXPECT_EQ(before, valuesOf(*algorithm));
        }
}

TEST(ByName, SeveralSettingsChangeTogetherOrNotAtAll)
{
    const Ptr<DenseFlow> method = createDenseFlow();
    const auto before = valuesOf(*method);
    EXPECT_TRUE(isRefused(
        [&] {
            setSettings(*method, {{"finestScale", 0}, {"patchSize", -1}});
        },
        {"patchSize"}));
    EXPECT_EQ(before, valuesOf(*method));
    setSettings(*method, {{"inputBlack", 300}, {"inputWhite", 400}});
    EXPECT_EQ(300, getSetting(*method, "inputBlack"));
}

TEST(ByName, CheckFindsSettingsThatDoNotGoTogether)
{
    const Ptr<DenseFlow> method = createDenseFlow();
    checkSettings(*method);
    setSettings(*method, {{"patchSize", 4}, {"patchStride", 8}});
    EXPECT_TRUE(isRefused([&] { checkSettings(*method); }, {"patchStride"}));
}

} // namespace
} // namespace opencv_test
