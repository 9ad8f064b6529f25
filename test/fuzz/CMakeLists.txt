# SPDX-License-Identifier: Apache-2.0
# A project of its own, for scripts/fuzz.sh: it needs clang, and only the readers.
cmake_minimum_required(VERSION 3.16)
project(xflow_fuzz CXX)

find_package(OpenCV REQUIRED core imgcodecs)
find_path(CVCONFIG_DIR cvconfig.h HINTS ${OpenCV_INCLUDE_DIRS} PATH_SUFFIXES opencv2 opencv4/opencv2 REQUIRED)

set(root "${CMAKE_CURRENT_SOURCE_DIR}/../..")
file(GLOB readers CONFIGURE_DEPENDS "${root}/src/io/*.cpp")
add_executable(read_flow read_flow.cpp ${readers} "${root}/src/tools/flow_field.cpp"
               "${root}/src/backend/transfer.cpp" "${root}/src/ocl/process.cpp")
set(XFLOW_ROOT "${root}")
include("${root}/cmake/file_libraries.cmake")
xflow_link_file_formats(read_flow)
target_compile_features(read_flow PRIVATE cxx_std_17)
target_compile_definitions(read_flow PRIVATE _GLIBCXX_ASSERTIONS)
target_include_directories(read_flow PRIVATE "${root}/include" "${root}/src")
target_include_directories(read_flow SYSTEM PRIVATE "${CVCONFIG_DIR}")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(read_flow PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(read_flow PRIVATE ${sanitizers})
target_link_libraries(read_flow PRIVATE ${OpenCV_LIBS})
