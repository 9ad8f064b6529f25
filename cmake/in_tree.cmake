# SPDX-License-Identifier: Apache-2.0
# What OpenCV's module machinery leaves undone: C++17, the program, and tests that reach internals.
cmake_policy(VERSION 3.16)

option(XFLOW_BUILD_SAMPLES "Build xflow's samples even when BUILD_EXAMPLES is off" OFF)
option(XFLOW_WERROR "Treat compiler warnings in xflow as errors" OFF)

set(XFLOW_GENERATED_DIR "${CMAKE_CURRENT_BINARY_DIR}")
set(XFLOW_BIN_DIR "${EXECUTABLE_OUTPUT_PATH}")
set(XFLOW_HAVE_OPTFLOW ${HAVE_opencv_optflow})
set(XFLOW_HAVE_XFEATURES2D ${HAVE_opencv_xfeatures2d})
find_package(Threads REQUIRED)

function(xflow_apply_flags target)
  # OpenCV sets the warnings. Its OpenCL headers are bundled, or the system's when it has none.
  if(HAVE_OPENCL AND EXISTS "${OPENCL_INCLUDE_DIRS}")
    target_include_directories(${target} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIRS})
  endif()
  if(XFLOW_WERROR AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

function(xflow_use_modules target)
  foreach(module IN LISTS ARGN)
    if(HAVE_opencv_${module})
      ocv_target_include_modules_recurse(${target} opencv_${module})
      ocv_target_link_libraries(${target} PRIVATE opencv_${module})
    endif()
  endforeach()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tests.cmake")

xflow_configure_library()
if(MINGW)
  # OpenCV writes this file, with a pragma for MSVC.
  set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/opencv_xflow_main.cpp" APPEND PROPERTY
    COMPILE_OPTIONS -Wno-unknown-pragmas)
endif()
xflow_add_app("${OPENCV_BIN_INSTALL_PATH}" "${OPENCV_LIB_INSTALL_PATH}")
if(BUILD_EXAMPLES OR XFLOW_BUILD_SAMPLES)
  xflow_add_samples()
endif()
xflow_complete_tests()
if(TARGET xflow_test_support)
  # It may include the kernel registry's header, which the library's build writes.
  add_dependencies(xflow_test_support opencv_xflow)
endif()
if(TARGET opencv_test_xflow)
  # In a folder of its own: OpenCV's list has the whole program as one test already.
  xflow_write_test_list("${CMAKE_CURRENT_BINARY_DIR}/tests/CTestTestfile.cmake" "${OpenCV_SOURCE_DIR}")
endif()
