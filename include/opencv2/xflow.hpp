// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_HPP
#define OPENCV_XFLOW_HPP

/** @defgroup xflow Fast motion estimation

Every algorithm has a SIMD, threaded CPU path and an OpenCL path that stays on the device.

The tutorials are @ref tutorial_xflow_first_flow, @ref tutorial_xflow_data_set, @ref tutorial_xflow_tracking,
@ref tutorial_xflow_measuring, @ref tutorial_xflow_scene_flow and @ref tutorial_xflow_matching.
*/

#include "opencv2/xflow/backend.hpp"
#include "opencv2/xflow/cuda_sharing.hpp"
#include "opencv2/xflow/dense_flow.hpp"
#include "opencv2/xflow/devices.hpp"
#include "opencv2/xflow/dis.hpp"
#include "opencv2/xflow/farneback.hpp"
#include "opencv2/xflow/flow_algebra.hpp"
#include "opencv2/xflow/flow_io.hpp"
#include "opencv2/xflow/flow_stream.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "opencv2/xflow/global_motion.hpp"
#include "opencv2/xflow/horn_schunck.hpp"
#include "opencv2/xflow/matcher.hpp"
#include "opencv2/xflow/npy_stack.hpp"
#include "opencv2/xflow/pending_file.hpp"
#include "opencv2/xflow/scene_flow.hpp"
#include "opencv2/xflow/settings.hpp"
#include "opencv2/xflow/surf.hpp"
#include "opencv2/xflow/tracking.hpp"
#include "opencv2/xflow/tvl1.hpp"

#endif
