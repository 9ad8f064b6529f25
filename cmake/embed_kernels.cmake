# SPDX-License-Identifier: Apache-2.0
# Usage: cmake -DKERNEL_DIR=<folder> -DOUTPUT=<file.cpp> -P embed_kernels.cmake
# The text goes in unchanged, so a driver's messages give true line numbers.
cmake_minimum_required(VERSION 3.16)

file(GLOB kernels "${KERNEL_DIR}/*.cl")
set(text "#include \"opencl_kernels_xflow.hpp\"\n#ifdef HAVE_OPENCL\nnamespace cv::ocl::xflow {\n")
foreach(kernel IN LISTS kernels)
  get_filename_component(name "${kernel}" NAME_WE)
  file(READ "${kernel}" code)
  # OpenCV's cache of compiled programs is keyed by this hash.
  file(MD5 "${kernel}" hash)
  string(APPEND text "internal::ProgramEntry ${name}_oclsrc = {\"xflow\", \"${name}\", "
    "R\"xflow_cl(${code})xflow_cl\", \"${hash}\", nullptr};\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}}\n#endif\n")
