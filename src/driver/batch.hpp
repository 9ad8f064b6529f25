// SPDX-License-Identifier: Apache-2.0
// Many pairs in one call: what calcBatch, calcSequence and FlowStream all hand to a method.

#ifndef OPENCV_XFLOW_DRIVER_BATCH_HPP
#define OPENCV_XFLOW_DRIVER_BATCH_HPP

#include "driver/workspace.hpp"

#include <atomic>

namespace cv::xflow {

//! It points to its images, and owns none.
struct Batch
{
    struct Input
    {
        _InputArray image;
        Size size;
        int type;
        _InputArray mask = {};
    };
    struct Pair
    {
        int from, to; //!< Indices of frames.
        _InputOutputArray flow;
    };

    std::vector<Input> frames;
    std::vector<Pair> pairs;
    //! Above 0 for a sequence, whose pair i goes from frame i to frame i + gap.
    int gap = 0;
    //! Identifies a sequence's first frame. Its last `gap` frames stay prepared, for a batch that goes on
    //! from them.
    FrameName name;
    //! Whether every pair has frame 0, which `name` then identifies, at one end.
    bool hasReference = false;
    bool flowsMayBeGuesses = false;
    _InputArray earlierFlow; //!< For a sequence's warm start, if there is one.
    const std::atomic<bool>* cancellation = nullptr;

    bool isCancelled() const { return cancellation != nullptr && *cancellation; }
    bool hasUMat() const;
    bool hasMask() const;
    //! Whether each frame of the pair can be prepared without the other, and so for other pairs too.
    bool canShareFrames(const Pair& pair, const ImageParams& params) const;
};

//! A number for FrameName::video that the process has not had before.
uint64 newVideoNumber();

//! How many pairs of this size to work on at once: enough to fill a large GPU.
int pairsAtOnce(Size frame);

//! xflow's own methods take a Batch whole.
class BatchRunner
{
public:
    virtual ~BatchRunner() = default;
    virtual void runBatch(const Batch& batch) = 0;
    virtual void checkTakesMasks() const = 0;
};

/** The arguments of calcBatch or calcSequence as a Batch.

The constructors check the frames, and throw with the index of a bad one. Only attachFlows() changes anything.
*/
class BatchArguments
{
public:
    BatchArguments(InputArrayOfArrays I0, InputArrayOfArrays I1);
    BatchArguments(InputArrayOfArrays frames, int gap);
    BatchArguments(const BatchArguments&) = delete;
    BatchArguments& operator=(const BatchArguments&) = delete;

    //! Gives `flows` an element for each pair. If `areGuesses`, those that it has must fit their pairs.
    const Batch& attachFlows(OutputArrayOfArrays flows, bool areGuesses);

private:
    //! Copies of a list's headers, as the list may be the output too.
    struct Headers
    {
        std::vector<Mat> onHost;
        std::vector<UMat> onDevice;
    };

    int addFrames(InputArrayOfArrays list, const char* name, Headers& headers);
    void addPair(int from, int to, const char* fromName, int fromIndex, const char* toName, int toIndex);

    Headers lists[2];
    Batch batch;
};

//! Throws unless `flow` is empty or could be the flow of frames of this size.
void checkGuess(InputArray flow, const char* name, Size size);

} // namespace cv::xflow

#endif
