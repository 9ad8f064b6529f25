// SPDX-License-Identifier: Apache-2.0
// What every algorithm that reads images accepts, and the settings that they share.

#ifndef OPENCV_XFLOW_FRAMES_IMAGE_PARAMS_HPP
#define OPENCV_XFLOW_FRAMES_IMAGE_PARAMS_HPP

#include "opencv2/xflow/backend.hpp"
#include "settings/settings.hpp"

namespace cv::xflow {

//! The values that mean black and white. Where they are equal, the range is measured.
struct InputRange
{
    double black = 0, white = 0;

    bool isSet() const { return black != white; }
};

//! How an algorithm wants the grey levels of deep frames.
struct GreyFormat
{
    //! If not 0, the CPU gives CV_16SC1 of 0 to 255 times this. That halves the memory traffic of floats.
    int fixedScale = 0;
    //! How many grey levels a pixel may lie beyond a measured range before it is clipped.
    float headroom = 0;
};

struct ImageParams
{
    int backend = BACKEND_AUTO;
    InputRange inputRange;

    virtual ~ImageParams() = default;
    //! Whether a float frame spans 0 to 1 unless a range is set, as in the programs that some presets follow.
    virtual bool hasUnitFloats() const { return false; }
    virtual GreyFormat greyFormat() const { return {}; }
    //! Whether a pixel that is not finite counts as masked. If not, toGrey() gives it a value.
    virtual bool masksMissingPixels() const { return false; }
    //! Of the self-check's frames.
    virtual Size probeSize() const { return {73, 48}; }

    Settings withImageSettings(Settings own);
    void check() const;

    InputRange rangeFor(int depth) const;
    bool isMeasured(int depth) const { return depth != CV_8U && !rangeFor(depth).isSet(); }
};

//! Throws unless the range is finite and white is above black.
void checkInputRange(const InputRange& range);

//! Throws unless `image` is an ordinary image within the size limit. `name` is for the message.
void checkImage(InputArray image, const char* name);

//! Throws unless the arrays have one size.
void checkSameSize(InputArray a, const char* nameA, InputArray b, const char* nameB);

//! Throws unless `mask` is empty, or CV_8UC1 of the image's size.
void checkMask(InputArray mask, const char* name, InputArray image, const char* imageName);

//! The self-check's input: a small frame of a moving texture, of this type, in the range that `params`
//! expects.
Mat probeImage(int type, int time, const ImageParams& params);

//! A copy of `params` for a probe. A range that is set becomes one that every depth can hold.
template <typename Params>
Params probeParams(Params params, Backend backend)
{
    params.backend = backend;
    params.inputRange = params.inputRange.isSet() ? InputRange{0, 255} : InputRange();
    return params;
}

//! Overrides the accessors of the input range, in a Configurable.
#define XFLOW_INPUT_RANGE_SETTING                                                                            \
    void setInputRange(double black, double white) override                                                  \
    {                                                                                                        \
        checkInputRange({black, white});                                                                     \
        this->set(&ImageParams::inputRange, InputRange{black, white});                                       \
    }                                                                                                        \
    Vec2d getInputRange() const override                                                                     \
    {                                                                                                        \
        const InputRange range = this->snapshot().inputRange;                                                \
        return {range.black, range.white};                                                                   \
    }                                                                                                        \
    void resetInputRange() override                                                                          \
    {                                                                                                        \
        this->set(&ImageParams::inputRange, InputRange());                                                   \
    }

} // namespace cv::xflow

#endif
