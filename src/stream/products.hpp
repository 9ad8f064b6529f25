// SPDX-License-Identifier: Apache-2.0
// Turns a pair's flows, wherever they are, into what the caller of a stream has asked for.

#ifndef OPENCV_XFLOW_STREAM_PRODUCTS_HPP
#define OPENCV_XFLOW_STREAM_PRODUCTS_HPP

#include "camera/cells.hpp"
#include "opencv2/xflow/flow_stream.hpp"
#include "stream/courier.hpp"
#include "tools/on_device.hpp"

#include <array>

namespace cv::xflow {

enum Direction
{
    TO_LATER,
    TO_EARLIER
};
//! A flow for each Direction.
using PairFlows = std::array<StreamImage, 2>;

//! Of the earlier frame and the later one, if the camera's motion is wanted.
using PairThumbnails = std::array<Mat1f, 2>;

struct ProductChoice
{
    int products = FlowStream::FORWARD, downscale = 1;

    bool has(int anyOf) const { return (products & anyOf) != 0; }
    //! Whether the one product is the flow as the method gives it.
    bool isPlain() const { return products == FlowStream::FORWARD && downscale == 1; }
    bool needs(Direction direction) const
    {
        return has(direction == TO_LATER ? ~FlowStream::BACKWARD
                                         : FlowStream::BACKWARD | FlowStream::OCCLUSIONS);
    }
};

//! For one thread.
class ProductMaker
{
public:
    FlowProducts make(const ProductChoice& choice, PairFlows& flows, const PairThumbnails& thumbnails);

private:
    Mat toHost(StreamImage& flow, int downscale);

    Courier courier;
    RepeatedTools tools{true};
    camera::CellReader cells{true};
};

} // namespace cv::xflow

#endif
