// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_COLOR_PICTURE_HPP
#define XFLOW_APP_COLOR_PICTURE_HPP

#include "arguments.hpp"
#include "outputs.hpp"

namespace app {

//! The optional output of `--color`. Without that option it does nothing.
class ColorPicture
{
public:
    static Options options();
    static Options sceneOptions();

    ColorPicture(const Arguments& arguments, Outputs& outputs);
    //! Takes image flow or 3-D motion.
    void stage(cv::InputArray flow);

private:
    Outputs& outputs_;
    std::string path_;
    double maxLength_;
    bool hasKey_;
};

} // namespace app

#endif
