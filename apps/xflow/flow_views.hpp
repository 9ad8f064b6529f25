// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_FLOW_VIEWS_HPP
#define XFLOW_APP_FLOW_VIEWS_HPP

#include "color_picture.hpp"

namespace app {

//! The optional files that show a flow or are derived from it: colours, arrows, divergence, curl and strain.
class FlowViews
{
public:
    static Options options();

    //! Declares those that are asked for.
    FlowViews(const Arguments& arguments, Outputs& outputs);

    static bool areAskedFor(const Arguments& arguments);

    //! `frame` is shown behind the arrows, and may be empty.
    void stage(const cv::Mat& flow, const cv::Mat& frame = {});

private:
    const Arguments& arguments_;
    Outputs& outputs_;
    ColorPicture colors_;
    int spacing_ = 0, radius_;
    double scale_;
};

} // namespace app

#endif
