// SPDX-License-Identifier: Apache-2.0
// Exact nearest neighbours, by comparing every query with every train descriptor.
//
// The work is cut into tiles like a matrix product's, but the distances are never stored: each query keeps
// only its best few so far, or those within a bound. This file deals with train sets, masks and the
// cross-check.
#include "precomp.hpp"

#include "opencv2/xflow/matcher.hpp"

#include "backend/choice.hpp"
#include "settings/configurable.hpp"
#include "matcher/stages.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cv::xflow {
namespace matcher {
namespace {

constexpr float UNBOUNDED = std::numeric_limits<float>::infinity();

struct Params
{
    static constexpr const char* NAME = "xflow_NearestMatcher";

    int normType;
    bool crossCheck;
    int backend = BACKEND_AUTO;

    Settings settings()
    {
        return {{"normType", &normType, INT_MIN, INT_MAX},
                {"crossCheck", &crossCheck},
                {"backend", &backend, BACKEND_AUTO, BACKEND_OPENCL}};
    }
    void check() const
    {
        if (normType != NORM_L1 && normType != NORM_L2)
            refuseValue("normType", normType, "NORM_L1 or NORM_L2");
    }
};

//! The least sum whose distance, as it will be rounded, is over `radius`.
float boundFor(float radius, bool isL1)
{
    if (isL1)
        return std::nextafter(radius, UNBOUNDED);
    float bound = radius * radius;
    while (bound < UNBOUNDED && std::sqrt(bound) <= radius)
        bound = std::nextafter(bound, UNBOUNDED);
    return bound;
}

void checkDescriptors(InputArray descriptors, const char* name)
{
    if (descriptors.type() != CV_32FC1 || descriptors.dims() > 2)
        CV_Error(
            Error::StsUnsupportedFormat,
            format("the %s descriptors have type %s and %d dimensions; they must be rows of floats, CV_32FC1",
                   name, typeToString(descriptors.type()).c_str(), descriptors.dims()));
}

//! A train set that is not empty.
struct TrainSet
{
    int index;
    _InputArray descriptors;
    Mat mask;
};

Mat probe(Backend backend, const Goal& like, bool hasMask);

template <typename Target>
class Workspace
{
public:
    void match(InputArray queries, const std::vector<TrainSet>& sets, const Goal& goal, bool crossCheck,
               Lists& lists)
    {
        const Image query = backend.input(queries, queryStaging);
        reset(lists);
        std::vector<std::vector<int>> nearestQueries(sets.back().index + 1);
        for (const TrainSet& set : sets)
        {
            const Image train = backend.input(set.descriptors, trainStaging);
            search(query, train, set.mask, goal, set.index, lists);
            if (crossCheck)
                nearestQueries[set.index] = searchBack(query, train, set.mask, goal);
        }
        for (int row = 0; crossCheck && row < query.rows; row++)
            if (!lists[row].empty() && nearestQueries[lists[row][0].imgIdx][lists[row][0].trainIdx] != row)
                lists[row].clear();
    }

    Target backend;

private:
    using Image = typename Target::Image;

    //! Keeps the lists' memory.
    static void reset(Lists& lists)
    {
        for (std::vector<DMatch>& list : lists)
            list.clear();
    }

    void search(const Image& query, const Image& train, const Mat& mask, const Goal& goal, int set,
                Lists& lists)
    {
        const SelfCheck check(Params::NAME, [&](Backend where) { return probe(where, goal, !mask.empty()); });
        stages.search(query, train, backend.input(mask, maskStaging), goal, set, lists);
    }

    //! The nearest query of each train row, or -1.
    std::vector<int> searchBack(const Image& query, const Image& train, const Mat& mask, const Goal& goal)
    {
        reset(backward);
        search(train, query, mask.empty() ? Mat() : Mat(mask.t()), goal, 0, backward);
        std::vector<int> nearest(train.rows);
        std::transform(backward.begin(), backward.end(), nearest.begin(),
                       [](const std::vector<DMatch>& list) { return list.empty() ? -1 : list[0].trainIdx; });
        return nearest;
    }

    typename Target::template Stages<CpuStages, OpenCLStages> stages{backend.hardware()};
    Image queryStaging, trainStaging, maskStaging;
    Lists backward;
};

//! The self-check: the rows and distances that searches like this one find among small whole numbers.
Mat probe(Backend backend, const Goal& like, bool hasMask)
{
    // Enough rows for two tiles each, and a length that ends part of the way through a load.
    Mat1b bytes(140 + 70, 37), mask(hasMask ? Size(70, 140) : Size(), 1);
    RNG(1).fill(bytes, RNG::UNIFORM, 0, 16);
    const Mat1f rows = bytes, query = rows.rowRange(0, 140), train = rows.rowRange(140, rows.rows);
    if (hasMask)
        mask.colRange(0, 20) = 0;
    BackendChoice<Workspace> choice;
    Mat found;
    // Counts over 2 share a program, with one kernel for a few neighbours and another for many.
    for (const int count : like.count > 2 ? std::vector<int>{3, 10} : std::vector<int>{2})
    {
        Lists lists;
        choice.run(backend, false, [&](const auto& work) {
            work->match(query, {{0, train, mask}}, {like.isL1, count, UNBOUNDED}, false, lists);
        });
        for (const std::vector<DMatch>& list : lists)
            for (const DMatch& match : list)
                found.push_back(Vec2f(static_cast<float>(match.trainIdx), match.distance));
    }
    return found;
}

//! What clones have in common. DescriptorMatcher makes one for every call that names its train set.
struct Shared
{
    std::mutex mutex;
    BackendChoice<Workspace> choice;
    //! Swapped with the caller's, so that a loop which reuses its result allocates no lists.
    Lists lists;
};

class Impl final : public Configurable<NearestMatcher, Params>
{
public:
    Impl(const Params& initial, std::shared_ptr<Shared> state)
        : Configurable(initial), shared(std::move(state))
    {}

    XFLOW_SETTING(int, NormType, normType)
    XFLOW_SETTING(bool, CrossCheck, crossCheck)

    Backend getLastBackend() const override
    {
        const Lock lock(shared->mutex);
        return shared->choice.lastBackend();
    }

    bool isMaskSupported() const override { return true; }

    void add(InputArrayOfArrays descriptors) override
    {
        const Lock lock(mutex);
        DescriptorMatcher::add(descriptors);
        // A set has a place in both collections, one of them empty, so Mats and UMats keep their order.
        const size_t count = std::max(trainDescCollection.size(), utrainDescCollection.size());
        trainDescCollection.resize(count);
        utrainDescCollection.resize(count);
    }

    void clear() override
    {
        const Lock lock(mutex);
        DescriptorMatcher::clear();
    }

    Ptr<DescriptorMatcher> clone(bool emptyTrainData) const override
    {
        const Lock lock(mutex);
        const Ptr<Impl> copy = makePtr<Impl>(params, shared);
        for (size_t i = 0; !emptyTrainData && i < trainDescCollection.size(); i++)
        {
            if (!utrainDescCollection[i].empty() && utrainDescCollection[i].u->handle != nullptr)
                refuseInheritedOpenCL();
            copy->trainDescCollection.push_back(trainDescCollection[i].clone());
            copy->utrainDescCollection.push_back(utrainDescCollection[i].clone());
        }
        return copy;
    }

private:
    void knnMatchImpl(InputArray query, Lists& matches, int k, InputArrayOfArrays masks,
                      bool compact) override
    {
        const Lock lock(mutex);
        if (params.crossCheck && k != 1)
            refuseValue("k", k, "1 when crossCheck is on");
        find(query, masks, {params.normType == NORM_L1, k, UNBOUNDED}, params.crossCheck, compact, matches);
    }

    void radiusMatchImpl(InputArray query, Lists& matches, float radius, InputArrayOfArrays masks,
                         bool compact) override
    {
        const Lock lock(mutex);
        const bool isL1 = params.normType == NORM_L1;
        find(query, masks, {isL1, INT_MAX, boundFor(radius, isL1)}, false, compact, matches);
    }

    //! DescriptorMatcher has checked the masks.
    std::vector<TrainSet> checkedSets(InputArray query, InputArrayOfArrays maskArrays) const
    {
        checkDescriptors(query, "query");
        std::vector<Mat> masks;
        maskArrays.getMatVector(masks);
        masks.resize(trainDescCollection.size());
        std::vector<TrainSet> sets;
        for (int i = 0; i < static_cast<int>(masks.size()); i++)
        {
            const _InputArray train = trainDescCollection[i].empty() ? _InputArray(utrainDescCollection[i])
                                                                     : _InputArray(trainDescCollection[i]);
            if (train.empty())
                continue;
            checkDescriptors(train, "train");
            if (train.cols() != query.cols())
                CV_Error(Error::StsUnmatchedSizes,
                         format("the descriptors of train set %d have length %d; it must be the queries' %d",
                                i, train.cols(), query.cols()));
            sets.push_back({i, train, masks[i]});
        }
        return sets;
    }

    void find(InputArray query, InputArrayOfArrays masks, const Goal& goal, bool crossCheck, bool compact,
              Lists& matches) const
    {
        const std::vector<TrainSet> sets = checkedSets(query, masks);
        if (sets.empty())
        {
            matches.clear();
            return;
        }
        const bool hasUMat = query.isUMat() || std::any_of(sets.begin(), sets.end(), [](const TrainSet& set) {
                                 return set.descriptors.isUMat();
                             });
        const Lock lock(shared->mutex);
        shared->choice.run(params.backend, hasUMat, [&](const auto& workspace) {
            workspace->match(query, sets, goal, crossCheck, shared->lists);
        });
        matches.swap(shared->lists);

        if (!goal.isL1)
            for (std::vector<DMatch>& list : matches)
                for (DMatch& found : list)
                    found.distance = std::sqrt(found.distance);
        if (compact)
            matches.erase(std::remove_if(matches.begin(), matches.end(),
                                         [](const std::vector<DMatch>& list) { return list.empty(); }),
                          matches.end());
    }

    const std::shared_ptr<Shared> shared;
};

} // namespace
} // namespace matcher

Ptr<NearestMatcher> NearestMatcher::create(int normType, bool crossCheck)
{
    return makePtr<matcher::Impl>(matcher::Params{normType, crossCheck}, std::make_shared<matcher::Shared>());
}

} // namespace cv::xflow
