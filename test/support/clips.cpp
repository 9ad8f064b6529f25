// SPDX-License-Identifier: Apache-2.0
#include "support/clips.hpp"

namespace opencv_test {
namespace {

class UsersMethod final : public DenseFlow
{
public:
    void calc(InputArray I0, InputArray I1, InputOutputArray flow) override
    {
        const int first = I0.getMat().data[0], second = I1.getMat().data[0];
        if (first == 13)
            CV_Error(Error::StsError, "unlucky frame");
        Mat(I0.size(), CV_32FC2, Scalar(first, second)).copyTo(flow);
    }

    // These are all that version 1.0 made a derived class define.
    void collectGarbage() override {}
    void calcBidirectional(InputArray /*I0*/, InputArray /*I1*/, InputOutputArray /*forward*/,
                           InputOutputArray /*backward*/) override
    {}
    bool calcNext(InputArray /*frame*/, InputOutputArray /*flow*/) override { return false; }
    void setUseInitialFlow(bool /*use*/) override {}
    bool getUseInitialFlow() const override { return false; }
    void setUseWarmStart(bool /*use*/) override {}
    bool getUseWarmStart() const override { return false; }
    void setInputRange(double /*black*/, double /*white*/) override {}
    Vec2d getInputRange() const override { return {}; }
    void resetInputRange() override {}
    void setBackend(Backend /*backend*/) override {}
    Backend getBackend() const override { return BACKEND_AUTO; }
    Backend getLastBackend() const override { return BACKEND_CPU; }
};

} // namespace

std::vector<Mat> makeClip(int count, Size size, int type)
{
    constexpr int MARGIN = 12;
    const Mat1f texture = makeTexture(size + Size(2 * MARGIN, 2 * MARGIN), 5);
    std::vector<Mat> frames(count);
    for (int i = 0; i < count; i++)
    {
        const int time = i == 2 ? 1 : i;
        const Point2d centre(texture.cols / 2. + 7 * std::sin(0.4 * time),
                             texture.rows / 2. + 3 * std::cos(0.9 * time));
        Mat window, channel;
        getRectSubPix(texture, size, centre, window);
        // Each deep frame has another range.
        window.convertTo(channel, CV_MAT_DEPTH(type), CV_MAT_DEPTH(type) == CV_8U ? 1 : 20 + time % 7);
        cv::merge(std::vector<Mat>(CV_MAT_CN(type), channel), frames[i]);
    }
    return frames;
}

std::vector<UMat> onDevice(const std::vector<Mat>& images)
{
    std::vector<UMat> copies(images.size());
    for (size_t i = 0; i < images.size(); i++)
        images[i].copyTo(copies[i]);
    return copies;
}

std::vector<Mat> eachByCalc(DenseFlow& method, const std::vector<Mat>& I0, const std::vector<Mat>& I1)
{
    std::vector<Mat> flows(I1.size());
    for (size_t i = 0; i < flows.size(); i++)
        method.calc(I0[i], I1[i], flows[i]);
    return flows;
}

std::vector<Mat> eachByCalc(DenseFlow& method, const std::vector<Mat>& frames, int gap)
{
    return eachByCalc(method, frames, {frames.begin() + gap, frames.end()});
}

Ptr<DenseFlow> OnEachBackend::create(const char* method, const char* preset)
{
    if (!openCL)
        openCL = std::make_unique<OpenCLScope>(GetParam() == BACKEND_OPENCL);
    Ptr<DenseFlow> flow = createDenseFlow(method, preset);
    flow->setBackend(GetParam());
    return flow;
}

Ptr<DenseFlow> makeUsersMethod()
{
    return makePtr<UsersMethod>();
}

} // namespace opencv_test
