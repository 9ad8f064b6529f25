# SPDX-License-Identifier: Apache-2.0
# The build against an installed OpenCV.
include(GNUInstallDirs)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
else()
  set(top_level OFF)
endif()

# Shared unless asked otherwise. An enclosing project's own default is left alone.
if(top_level)
  option(BUILD_SHARED_LIBS "Build shared libraries" ON)
elseif(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON)
endif()
option(OPENCV_ENABLE_NONFREE "Build the algorithms that may be patented" OFF)
option(XFLOW_BUILD_PROGRAM "Build the xflow program" ${top_level})
option(XFLOW_BUILD_SAMPLES "Build the samples" ${top_level})
option(XFLOW_WERROR "Treat compiler warnings as errors" OFF)
option(XFLOW_CCACHE "Compile through ccache when it is installed" ${top_level})
set(XFLOW_OPENCV_SOURCE "" CACHE PATH "The installed OpenCV's source tree; naming it turns the tests on")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(top_level)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  else()
    message(WARNING "CMAKE_BUILD_TYPE is not set, so xflow will be unoptimised and slow. Set it to Release.")
  endif()
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(XFLOW_CCACHE AND UNIX AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(XFLOW_CCACHE_PROGRAM ccache)
  if(XFLOW_CCACHE_PROGRAM)
    # Without this setting ccache passes over whatever uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${XFLOW_CCACHE_PROGRAM}")
  endif()
endif()

set(XFLOW_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")
set(XFLOW_BIN_DIR "${PROJECT_BINARY_DIR}/bin")

if(top_level)
  enable_testing()
endif()

find_package(Threads REQUIRED)
find_package(OpenCV REQUIRED)
if(OpenCV_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "xflow needs OpenCV 4.5 or later, but ${OpenCV_DIR} has ${OpenCV_VERSION}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/sources.cmake")
xflow_list_modules(${OpenCV_VERSION})
foreach(module IN LISTS XFLOW_MODULES)
  if(NOT TARGET opencv_${module})
    message(FATAL_ERROR "xflow needs OpenCV's ${module} module, which ${OpenCV_DIR} lacks")
  endif()
endforeach()

function(xflow_apply_flags target)
  if(OPENCV_ENABLE_NONFREE)
    # Empty, to agree with an OpenCV whose own headers define it.
    target_compile_definitions(${target} PRIVATE OPENCV_ENABLE_NONFREE=)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wshadow -Wundef -Wmissing-declarations -Wnon-virtual-dtor -Woverloaded-virtual
      -Wsuggest-override -Wcast-qual -Wpointer-arith -Wformat-security -Wimplicit-fallthrough -Wvla
      $<$<BOOL:${XFLOW_WERROR}>:-Werror>)
  endif()
endfunction()

function(xflow_use_modules target)
  foreach(module IN LISTS ARGN)
    if(TARGET opencv_${module})
      target_link_libraries(${target} PRIVATE opencv_${module})
    endif()
  endforeach()
endfunction()

# Leaves an unchanged file alone, so that configuring again rebuilds nothing.
function(xflow_generate name content)
  set(path "${XFLOW_GENERATED_DIR}/${name}")
  if(EXISTS "${path}")
    file(READ "${path}" old)
  endif()
  if(NOT EXISTS "${path}" OR NOT "${old}" STREQUAL "${content}")
    file(WRITE "${path}" "${content}")
  endif()
endfunction()

foreach(part targets tests opencv_config dispatch kernels)
  include("${CMAKE_CURRENT_LIST_DIR}/${part}.cmake")
endforeach()

xflow_generate_opencv_config()
xflow_generate_kernel_registry(kernel_registry)
xflow_generate_dispatch(dispatched_sources)

add_library(opencv_xflow ${XFLOW_LIBRARY_SOURCES} ${kernel_registry} ${dispatched_sources})
add_library(xflow::xflow ALIAS opencv_xflow)
xflow_configure_library()
# Most of a file's compile time would go on OpenCV's headers.
target_precompile_headers(opencv_xflow PRIVATE
  "${XFLOW_ROOT}/src/precomp.hpp" <opencv2/core/hal/intrin.hpp> <opencv2/core/ocl.hpp> <opencv2/video/tracking.hpp>)
target_link_libraries(opencv_xflow PUBLIC ${XFLOW_LIBRARIES} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(TARGET ${XFLOW_ESTIMATORS})
  target_link_libraries(opencv_xflow PRIVATE ${XFLOW_ESTIMATORS})
endif()
target_compile_features(opencv_xflow INTERFACE cxx_std_11)
target_include_directories(opencv_xflow PUBLIC
  "$<BUILD_INTERFACE:${XFLOW_ROOT}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(opencv_xflow PROPERTIES
  EXPORT_NAME xflow
  # Both rise when the binary interface changes, so that an earlier library can stay installed.
  VERSION 2.0.0
  SOVERSION 2
  DEFINE_SYMBOL CVAPI_EXPORTS
  POSITION_INDEPENDENT_CODE ON
  INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  RUNTIME_OUTPUT_DIRECTORY "${XFLOW_BIN_DIR}")

if(XFLOW_BUILD_PROGRAM)
  xflow_add_app("${CMAKE_INSTALL_BINDIR}" "${CMAKE_INSTALL_LIBDIR}")
  target_precompile_headers(xflow PRIVATE
    <filesystem> <functional> <opencv2/core/ocl.hpp> <opencv2/imgproc.hpp> <opencv2/xflow.hpp>)
endif()
if(XFLOW_BUILD_SAMPLES)
  xflow_add_samples()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/install.cmake")
if(top_level)
  include("${CMAKE_CURRENT_LIST_DIR}/deb.cmake")
endif()

if(XFLOW_OPENCV_SOURCE)
  include("${CMAKE_CURRENT_LIST_DIR}/ts.cmake")
  if(TARGET opencv_optflow)
    set(XFLOW_HAVE_OPTFLOW ON)
  endif()
  if(XFLOW_TEST_SOURCES)
    add_executable(opencv_test_xflow ${XFLOW_TEST_SOURCES})
  endif()
  if(XFLOW_PERF_SOURCES)
    add_executable(opencv_perf_xflow ${XFLOW_PERF_SOURCES})
  endif()
  xflow_complete_tests()
  xflow_enable_ctest("${XFLOW_OPENCV_SOURCE}")
endif()
