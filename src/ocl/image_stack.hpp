// SPDX-License-Identifier: Apache-2.0
// A batch on the device. Each image of an algorithm has one layer for every pair, and a launch works on all
// layers at once. A single pair is a batch of one.

#ifndef OPENCV_XFLOW_OCL_IMAGE_STACK_HPP
#define OPENCV_XFLOW_OCL_IMAGE_STACK_HPP

#include "opencv2/core.hpp"

namespace cv::xflow {

constexpr int MAX_LAYERS = 128;

//! Images of one size at even distances in one buffer. As a UMat, it is the first of them.
class ImageStack : public UMat
{
public:
    ImageStack() = default;
    //! With no distance, every layer is this one image.
    ImageStack(const UMat& first, size_t bytesApart = 0) : UMat(first), layerStep(bytesApart) {}

    ImageStack region(const Rect& area) const { return {(*this)(area), layerStep}; }
    ImageStack asOneChannel() const { return {reshape(1), layerStep}; }

    //! The stack without the layers before this one.
    ImageStack from(int layer) const
    {
        ImageStack rest = *this;
        rest.offset += layer * layerStep;
        return rest;
    }

    //! These layers as one tall image. There must be no rows between them.
    UMat joined(Range layers) const
    {
        UMat all = from(layers.start);
        return all.adjustROI(0, (layers.size() - 1) * rows, 0, 0);
    }

    bool hasRoomFor(int layers) const
    {
        return layers == 1 || (layerStep != 0 && layers * layerStep <= u->size);
    }

    size_t layerStep = 0; //!< In bytes.
};

//! An image outside a stack, and the layer to or from which it is copied.
struct LayerCopy
{
    UMat image;
    int layer;
};

} // namespace cv::xflow

#endif
