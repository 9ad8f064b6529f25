// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PRODUCTS_HPP
#define XFLOW_APP_VIDEO_PRODUCTS_HPP

#include "arguments.hpp"
#include "video/record.hpp"

namespace app {

//! What `xflow video` writes for each clip.
struct Products
{
    //! Throws UsageError unless productOptions() go together.
    explicit Products(const Arguments& arguments);

    std::string format; //!< Empty for no flow files.
    bool hasBackward, hasOcclusions, hasStats, hasColorVideo, isHalf, isStacked, hasRegistered;
    int downscale;
    double maxLength = 0; //!< For the colour video. 0 follows the frame's size.

    //! What they need of a FlowStream.
    int streamProducts() const;
    std::vector<Setting> settings() const;
};

Options productOptions();

} // namespace app

#endif
