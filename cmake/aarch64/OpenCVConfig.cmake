# SPDX-License-Identifier: Apache-2.0
# Describes the few arm64 packages that scripts/test-aarch64.sh unpacks in XFLOW_SYSROOT. Debian's own file
# insists on every module, and so on Qt, FFmpeg and VTK.

set(OpenCV_INCLUDE_DIRS "${XFLOW_SYSROOT}/usr/include/opencv4")
file(STRINGS "${OpenCV_INCLUDE_DIRS}/opencv2/core/version.hpp" OpenCV_VERSION
  REGEX "^#define CV_VERSION_(MAJOR|MINOR|REVISION) ")
list(TRANSFORM OpenCV_VERSION REPLACE "[^0-9]" "")
list(JOIN OpenCV_VERSION "." OpenCV_VERSION)

foreach(module core imgproc imgcodecs video features2d)
  add_library(opencv_${module} SHARED IMPORTED)
  set_target_properties(opencv_${module} PROPERTIES
    IMPORTED_LOCATION "${XFLOW_SYSROOT}/usr/lib/aarch64-linux-gnu/libopencv_${module}.so"
    INTERFACE_INCLUDE_DIRECTORIES "${OpenCV_INCLUDE_DIRS}"
    INTERFACE_LINK_OPTIONS -Wl,--allow-shlib-undefined)
endforeach()
# ts needs only their headers.
add_library(opencv_videoio INTERFACE IMPORTED)
add_library(opencv_highgui INTERFACE IMPORTED)
