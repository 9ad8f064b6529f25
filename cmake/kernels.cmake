# SPDX-License-Identifier: Apache-2.0
# The kernel registry for the standalone build: src/opencl/NAME.cl becomes cv::ocl::xflow::NAME_oclsrc.

# Sets the variable named by `result` to the generated source.
function(xflow_generate_kernel_registry result)
  # The header depends on the names alone, so editing a kernel recompiles one file.
  set(text "#pragma once\n")
  foreach(header ocl.hpp ocl_genbase.hpp opencl/ocl_defs.hpp)
    string(APPEND text "#include \"opencv2/core/${header}\"\n")
  endforeach()
  string(APPEND text "#ifdef HAVE_OPENCL\nnamespace cv::ocl::xflow {\n")
  foreach(kernel IN LISTS XFLOW_KERNELS)
    get_filename_component(name "${kernel}" NAME_WE)
    string(APPEND text "extern internal::ProgramEntry ${name}_oclsrc;\n")
  endforeach()
  xflow_generate(opencl_kernels_xflow.hpp "${text}}\n#endif\n")

  set(source "${XFLOW_GENERATED_DIR}/opencl_kernels_xflow.cpp")
  set(script "${XFLOW_ROOT}/cmake/embed_kernels.cmake")
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DKERNEL_DIR=${XFLOW_ROOT}/src/opencl" "-DOUTPUT=${source}" -P "${script}"
    DEPENDS ${XFLOW_KERNELS} "${script}" "${XFLOW_GENERATED_DIR}/opencl_kernels_xflow.hpp"
    COMMENT "Embedding OpenCL kernels"
    VERBATIM)
  set(${result} "${source}" PARENT_SCOPE)
endfunction()
