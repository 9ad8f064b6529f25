// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_NPY_STACK_HPP
#define OPENCV_XFLOW_NPY_STACK_HPP

#include "opencv2/xflow/pending_file.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Writes a video's flows or masks, one by one, to a single `.npy` file that NumPy can map.

The shape is (count, H, W, channels), or (count, H, W) for one channel. Values are stored as they are.
*/
class CV_EXPORTS NpyStack
{
public:
    virtual ~NpyStack();

    //! Creates the temporary file of @p file, which must outlive the result.
    static Ptr<NpyStack> create(PendingFile& file);

    //! @param image CV_32F, CV_16F or CV_8U, with the size and type of the first.
    virtual void append(InputArray image) = 0;

    //! Completes the file and commits it. It must hold at least one image.
    virtual void commit() = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
