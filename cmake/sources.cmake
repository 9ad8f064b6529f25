# SPDX-License-Identifier: Apache-2.0
# The files of each target, found by pattern so that adding one needs no edit here, and the modules they use.

# Sets XFLOW_MODULES to the modules that the library needs of this OpenCV, and XFLOW_LIBRARIES to their targets.
# XFLOW_ESTIMATORS is the target with RANSAC, which the library uses if it is there.
macro(xflow_list_modules opencv_version)
  set(XFLOW_MODULES core imgproc imgcodecs video features2d)
  set(XFLOW_ESTIMATORS opencv_calib3d)
  if(NOT "${opencv_version}" VERSION_LESS 5)
    list(TRANSFORM XFLOW_MODULES REPLACE features2d features)
    set(XFLOW_ESTIMATORS opencv_geometry)
  endif()
  list(TRANSFORM XFLOW_MODULES PREPEND opencv_ OUTPUT_VARIABLE XFLOW_LIBRARIES)
endmacro()

file(GLOB_RECURSE XFLOW_LIBRARY_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/src/*.cpp")
file(GLOB XFLOW_KERNELS CONFIGURE_DEPENDS "${XFLOW_ROOT}/src/opencl/*.cl")
file(GLOB_RECURSE XFLOW_APP_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/apps/xflow/*.cpp")
file(GLOB XFLOW_FFMPEG_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/apps/xflow/video/ffmpeg/*.cpp")
list(REMOVE_ITEM XFLOW_APP_SOURCES ${XFLOW_FFMPEG_SOURCES})
file(GLOB XFLOW_SAMPLE_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/samples/*.cpp")
file(GLOB XFLOW_TEST_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/test/*.cpp")
file(GLOB XFLOW_SUPPORT_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/test/support/*.cpp")
file(GLOB XFLOW_REFERENCE_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/test/reference/*.cpp")
file(GLOB XFLOW_PERF_SOURCES CONFIGURE_DEPENDS "${XFLOW_ROOT}/perf/*.cpp")

# src/dis/search.simd.hpp has the stem dis/search.
file(GLOB_RECURSE XFLOW_SIMD_STEMS CONFIGURE_DEPENDS RELATIVE "${XFLOW_ROOT}/src" "${XFLOW_ROOT}/src/*.simd.hpp")
list(TRANSFORM XFLOW_SIMD_STEMS REPLACE "\\.simd\\.hpp$" "")

# Narrowest first. They apply on x86-64 only.
if(NOT DEFINED XFLOW_SIMD_MODES)
  set(XFLOW_SIMD_MODES AVX2 AVX512_SKX)
endif()
