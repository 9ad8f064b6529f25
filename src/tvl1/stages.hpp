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

    //! Does nothing if an earlier round since the last verdict has settled.
    void iterate(const Field& terms, const Field& flow, const Duals<Field>& duals, const Round& round,
                 Field& nextFlow, Duals<Field>& nextDuals);
    void medianUnlessSettled(const Field& flow, int side, Field& filtered) const;
    //! Which of the tested rounds since the last verdict settled, or NOT_SETTLED.
    int takeVerdict();

private:
    int rounds = 0, settledRound = NOT_SETTLED;
    Mat1f
        changes; //!< For each column of tiles and each row, so that their sum does not depend on the threads.
};

class OpenCLStages : public warping::OpenCLStages
{
public:
    static constexpr int MAX_ROUNDS_AHEAD = 30;

    using warping::OpenCLStages::OpenCLStages;

    void iterate(const Field& terms, const Field& flow, const Duals<Field>& duals, const Round& round,
                 Field& nextFlow, Duals<Field>& nextDuals);
    void medianUnlessSettled(const Field& flow, int side, Field& filtered) const;
    int takeVerdict();

private:
    static constexpr int TALLIES = MAX_ROUNDS_AHEAD + 2;

    int tallyIndex(int round) const { return (firstTally + round) % TALLIES; }

    //! A ring with each round's change, in units that make the limit OPEN_GATE. A round clears the next
    //! one's.
    UMat tallies;
    int firstTally = 0, rounds = 0;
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
