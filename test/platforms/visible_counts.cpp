// SPDX-License-Identifier: Apache-2.0
// OpenCV is not instrumented, so ThreadSanitizer does not see a thread let go of a Mat, and would report the
// next thread that frees or reuses its memory. These take the place of OpenCV's ways to let go, and show it.
#include <opencv2/core.hpp>

#include <dlfcn.h>

namespace {

using Function = void (*)(cv::Mat*);

void showAndCall(cv::Mat* image, Function original)
{
    if (image->u != nullptr)
        CV_XADD(&image->u->refcount, 0);
    original(image);
}

} // namespace

#define XFLOW_REPLACE(name, symbol)                                                                          \
    void name(cv::Mat* image) asm(symbol);                                                                   \
    __attribute__((visibility("default"))) void name(cv::Mat* image)                                         \
    {                                                                                                        \
        showAndCall(image, reinterpret_cast<Function>(dlsym(RTLD_NEXT, symbol)));                            \
    }

XFLOW_REPLACE(destroyMat, "_ZN2cv3MatD1Ev")
XFLOW_REPLACE(destroyBaseMat, "_ZN2cv3MatD2Ev")
XFLOW_REPLACE(releaseMat, "_ZN2cv3Mat7releaseEv")
