// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP
#define OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP

#include "settings/configurable.hpp"
#include "driver/driver.hpp"
#include "opencv2/xflow/dense_flow.hpp"

namespace cv::xflow {

//! Implements DenseFlow. `Engine` is a method's schedule, which the stages of either backend run.
template <typename Interface, typename Params, template <typename> class Engine, typename CpuStages,
          typename OpenCLStages>
class DenseFlowBase : public Configurable<Interface, Params>, protected FlowMethod
{
public:
    explicit DenseFlowBase(const Params& initial)
        : Configurable<Interface, Params>(initial), driver(*this, this->params)
    {}

    void calc(InputArray I0, InputArray I1, InputOutputArray flow) override
    {
        const Lock lock(this->mutex);
        driver.calc(I0, I1, flow, nullptr);
    }

    void calcBidirectional(InputArray I0, InputArray I1, InputOutputArray forward,
                           InputOutputArray backward) override
    {
        const Lock lock(this->mutex);
        driver.calc(I0, I1, forward, &backward);
    }

    bool calcNext(InputArray frame, InputOutputArray flow) override
    {
        const Lock lock(this->mutex);
        return driver.calcNext(frame, flow);
    }

    void clear() override
    {
        const Lock lock(this->mutex);
        driver.endVideo();
    }

    void collectGarbage() override
    {
        const Lock lock(this->mutex);
        driver.releaseMemory();
    }

    Backend getLastBackend() const override
    {
        const Lock lock(this->mutex);
        return driver.lastBackend();
    }

    XFLOW_SETTING(bool, UseInitialFlow, useInitialFlow)
    XFLOW_SETTING(bool, UseWarmStart, useWarmStart)

    XFLOW_INPUT_RANGE_SETTING

private:
    using Lock = typename Configurable<Interface, Params>::Lock;

    std::unique_ptr<FlowEngine<Mat>> makeEngine(HostSide& side) const override
    {
        return std::make_unique<Engine<CpuStages>>(stagesFor<CpuStages, OpenCLStages>(side), this->params);
    }

    std::unique_ptr<FlowEngine<UMat>> makeEngine(DeviceSide& side) const override
    {
        return std::make_unique<Engine<OpenCLStages>>(stagesFor<CpuStages, OpenCLStages>(side), this->params);
    }

    void onSettingsChanged() override { driver.forgetPrepared(); }

    FlowDriver driver;
};

} // namespace cv::xflow

#endif
