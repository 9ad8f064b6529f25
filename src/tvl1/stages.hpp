// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TVL1_STAGES_HPP
#define OPENCV_XFLOW_TVL1_STAGES_HPP

// The TV-L1 iteration on both backends. test/reference/warping.cpp says what it computes.

#include "tvl1/params.hpp"
#include "warping/stages.hpp"

namespace cv::xflow::tvl1 {

class CpuStages : public warping::CpuStages
{
public:
    //! The most rounds to start before asking for their verdict.
    static constexpr int MAX_ROUNDS_AHEAD = 1;

    using warping::CpuStages::CpuStages;

    //! Forgets which layers have settled.
    void startWarp() { settledRound = NOT_SETTLED; }
    //! Leaves out the layers that have settled in an earlier round.
    void iterate(const Field& terms, const Field& flow, const Duals<Field>& duals, const Round& round,
                 Field& nextFlow, Duals<Field>& nextDuals);
    void medianUnlessSettled(const Field& flow, int side, Field& filtered) const;
    //! For each layer, the first round since the last verdict at whose end it was settled, or NOT_SETTLED.
    std::vector<int> takeVerdict();

private:
    int rounds = 0, settledRound = NOT_SETTLED;
    //! For each column of tiles and each row, so that their sum does not depend on the threads.
    Mat1f changes;
};

class OpenCLStages : public warping::OpenCLStages
{
public:
    static constexpr int MAX_ROUNDS_AHEAD = 30;

    using warping::OpenCLStages::OpenCLStages;

    void startWarp()
    {
        isGated = false;
        settledLayers = 0;
    }
    void iterate(const Field& terms, const Field& flow, const Duals<Field>& duals, const Round& round,
                 Field& nextFlow, Duals<Field>& nextDuals);
    void medianUnlessSettled(const Field& flow, int side, Field& filtered) const;
    std::vector<int> takeVerdict();
    void copyLayers(const Field& from, const std::vector<int>& layers, const Field& to) const;

private:
    static constexpr int TALLIES = MAX_ROUNDS_AHEAD + 2;

    int tallyIndex(int round) const { return (firstTally + round + TALLIES) % TALLIES; }

    //! For each layer, a ring with the Tally of each round's change. A round clears the next one's, and
    //! leaves out the layers whose last is under the limit. So the host need not wait for each round.
    Field tallies;
    int talliedLayers = 0, firstTally = 0, rounds = 0;
    bool isGated = false;  //!< The last round was tested, and belongs to this warp.
    int settledLayers = 0; //!< At the last verdict.
};

//! Sizes the buffers that a round writes.
template <typename Stages, typename Field>
void allocateDuals(const Stages& stages, Size size, bool hasLighting, Duals<Field>& duals)
{
    stages.allocate(duals.ofFlow, size, 4, CV_16S);
    if (!hasLighting)
        return;
    stages.allocate(duals.lighting, size, 1);
    stages.allocate(duals.ofLighting, size, 2, CV_16S);
}

} // namespace cv::xflow::tvl1

#endif
