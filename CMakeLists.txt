# SPDX-License-Identifier: Apache-2.0
set(XFLOW_VERSION 1.1.0)
set(XFLOW_DESCRIPTION "Fast motion estimation: optical flow, scene flow and features")
set(XFLOW_ROOT "${CMAKE_CURRENT_LIST_DIR}")

if(NOT COMMAND ocv_add_module)
  cmake_minimum_required(VERSION 3.16)
  project(xflow VERSION ${XFLOW_VERSION} DESCRIPTION "${XFLOW_DESCRIPTION}" LANGUAGES CXX)
  include(cmake/standalone.cmake)
  return()
endif()

# In OpenCV's tree. Its macros look for files beside their caller, so they are called from here.
set(the_description "${XFLOW_DESCRIPTION}")
# The tests link the library's objects, which needs a target of its own.
set(OPENCV_MODULE_IS_PART_OF_WORLD FALSE)
include(cmake/sources.cmake)
xflow_list_modules(${OPENCV_VERSION})
ocv_add_module(xflow ${XFLOW_LIBRARIES} OPTIONAL ${XFLOW_ESTIMATORS} WRAP python)

foreach(stem IN LISTS XFLOW_SIMD_STEMS)
  ocv_add_dispatched_file(${stem} ${XFLOW_SIMD_MODES})
endforeach()
ocv_glob_module_sources()
ocv_module_include_directories()
ocv_create_module()

if(XFLOW_TEST_SOURCES)
  ocv_add_accuracy_tests(FILES Src ${XFLOW_TEST_SOURCES})
endif()
if(XFLOW_PERF_SOURCES)
  ocv_add_perf_tests(FILES Src ${XFLOW_PERF_SOURCES})
endif()
include(cmake/in_tree.cmake)
