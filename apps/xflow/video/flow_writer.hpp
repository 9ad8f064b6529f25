// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FLOW_WRITER_HPP
#define XFLOW_APP_VIDEO_FLOW_WRITER_HPP

#include "video/job.hpp"
#include "video/lock.hpp"
#include "video/products.hpp"

namespace app {

/** Writes a clip's products, and marks its record done at the end.

It keeps `lock` until it is destroyed. If `isResumed`, the files that are there already are left alone.
*/
std::unique_ptr<ClipWriter> createFlowWriter(const Clip& clip, const Products& products, const Record& record,
                                             std::unique_ptr<OutputLock> lock, bool isResumed,
                                             const FrameSource& source, const Job& job);

} // namespace app

#endif
