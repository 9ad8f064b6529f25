# SPDX-License-Identifier: Apache-2.0
# OpenCV installs no test framework, so opencv_ts is compiled from XFLOW_OPENCV_SOURCE.

set(ts_dir "${XFLOW_OPENCV_SOURCE}/modules/ts")
if(NOT EXISTS "${ts_dir}/include/opencv2/ts.hpp")
  message(FATAL_ERROR "XFLOW_OPENCV_SOURCE=${XFLOW_OPENCV_SOURCE} is not an OpenCV source tree: it has no modules/ts")
endif()

file(GLOB ts_sources "${ts_dir}/src/*.cpp")
list(FILTER ts_sources EXCLUDE REGEX "/cuda_[a-z]+\\.cpp$")
xflow_generate(opencv_tests_config.hpp "")

add_library(opencv_ts STATIC EXCLUDE_FROM_ALL ${ts_sources})
target_compile_features(opencv_ts PRIVATE cxx_std_17)
target_compile_definitions(opencv_ts PRIVATE __OPENCV_BUILD=1 CL_TARGET_OPENCL_VERSION=120)
target_include_directories(opencv_ts SYSTEM PUBLIC "${ts_dir}/include" PRIVATE "${XFLOW_GENERATED_DIR}")
# The source tree supplies only the private headers: the installed ones are searched first.
target_compile_options(opencv_ts
  PUBLIC "-idirafter${XFLOW_OPENCV_SOURCE}/modules/core/include" PRIVATE -w -O0)
target_precompile_headers(opencv_ts PRIVATE "${ts_dir}/src/precomp.hpp")
target_link_libraries(opencv_ts PUBLIC
  opencv_core opencv_imgproc opencv_imgcodecs opencv_videoio opencv_highgui Threads::Threads)

# Those private headers include Eigen when OpenCV was built with it.
find_path(XFLOW_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 DOC "The folder that holds Eigen/Core")
if(XFLOW_EIGEN_INCLUDE_DIR)
  target_include_directories(opencv_ts SYSTEM PRIVATE "${XFLOW_EIGEN_INCLUDE_DIR}")
endif()
