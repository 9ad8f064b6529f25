// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FLOW_STREAM_HPP
#define OPENCV_XFLOW_FLOW_STREAM_HPP

#include "opencv2/xflow/dense_flow.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "opencv2/xflow/global_motion.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! What a FlowStream has made of one pair. What was not asked for is empty.
struct FlowProducts
{
    Mat forward;         //!< The flow from the earlier frame to the later one.
    Mat backward;        //!< From the later frame to the earlier one.
    Mat occlusions;      //!< The earlier frame's mask, as findOcclusions() gives it.
    MotionStats motion;  //!< Of the forward flow at its full size.
    CameraMotion camera; //!< As measureCameraMotion() gives it.
};

/** @brief Takes a video's frames and gives its flows in order, working in the background.

Upload, work and download overlap, small frames are batched, and memory is bounded however long the video is.
Each flow has the bits of DenseFlow::calc, unless the method starts warm. One thread may push while another
pops. Destroying the stream cancels what is left.

@code
    Ptr<FlowStream> stream = FlowStream::create(method);
    while (capture.read(frame))
    {
        stream->push(frame);
        while (stream->pop(flow))
            use(flow);
    }
    stream->finish();
    while (stream->pop(flow))
        use(flow);
@endcode
*/
class CV_EXPORTS_W FlowStream
{
public:
    //! The members of FlowProducts.
    enum Product
    {
        FORWARD = 1,
        BACKWARD = 2,
        OCCLUSIONS = 4,
        MOTION = 8,
        CAMERA = 16
    };

    virtual ~FlowStream();

    /** @param method Set it up first, its backend too. The stream runs this object, not a copy.
    @param gap Each frame is paired with the one this many after it.
    @param maxPending The most pairs that may be pushed and not yet popped; at least 2.
    */
    CV_WRAP static Ptr<FlowStream> create(const Ptr<DenseFlow>& method, int gap = 1, int maxPending = 256);

    /** @brief Whether BACKEND_AUTO takes the device for Mat frames too, as it does for UMats. Off by default.

    Unlike with BACKEND_OPENCL, the stream then goes on with the CPU if there is no device or it fails.
    */
    CV_WRAP virtual void setPreferDevice(bool prefer) = 0;

    /** @brief Chooses what to make of each pair. Only that is downloaded. Call it before a video's first
    frame.
    @param products Some of Product, joined by `|`. The default is FORWARD.
    @param downscale The flows are reduced as by downscaleFlow(). The mask gets their size, and is set where
    at least half of a square is.
    */
    virtual void setProducts(int products, int downscale = 1) = 0;

    /** @brief Makes each flow go from this frame to the one that is pushed. Call it before a video's first.

    The gap is then unused, and restart() drops the reference. To follow motion that builds up, turn on the
    method's DenseFlow::setUseWarmStart().

    @param frame It is copied, and prepared only once unless its range is measured or a pair has holes.
    @param mask As in DenseFlow::calcMasked().
    @param guess For a warm start, the flow to expect to the first frame that is pushed. It may be empty.
    */
    CV_WRAP virtual void setReference(InputArray frame, InputArray mask = noArray(),
                                      InputArray guess = noArray()) = 0;

    /** @brief Copies the next frame, so its buffer may be reused.

    It may wait for earlier pairs to be computed, but never for pop(): it throws if `maxPending` flows have
    not been taken. It also throws on a bad frame, on one of another size, and after finish(). The stream is
    then as it was.

    @param frame The frame.
    @param mask As in DenseFlow::calcMasked(). Pairs with a mask are not batched.
    */
    CV_WRAP virtual void push(InputArray frame, InputArray mask = noArray()) = 0;

    /** @brief Takes the next flow. If that pair has failed, throws its error instead; later pairs go on.

    An earlier flow that shares the memory of @p flow is not overwritten. Only a region, a view of the
    caller's memory or a Mat with its own allocator is written in place. The flow of frames that were pushed
    as UMats stays on the device until it is taken.
    @param flow Left alone if there is none.
    @param wait Whether to wait for a pair that is under way. After finish() it always does.
    @return false if no flow is ready or, when waiting, none is to come from the frames so far.
    */
    CV_WRAP virtual bool pop(OutputArray flow, bool wait = false) = 0;

    //! As pop(), but takes all that setProducts() has asked for.
    virtual bool popProducts(FlowProducts& products, bool wait = false) = 0;

    //! Says that there are no more frames. From then on pop() is false only at the end.
    CV_WRAP virtual void finish() = 0;

    /** @brief Drops what has not been taken, and starts another video, which may have another size.

    For many short videos this is faster than a new stream, as the threads and buffers are kept.
    */
    CV_WRAP virtual void restart() = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
