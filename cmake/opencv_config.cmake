# SPDX-License-Identifier: Apache-2.0
# Under __OPENCV_BUILD, OpenCV's headers ask for "cvconfig.h" by its bare name.

function(xflow_generate_opencv_config)
  set(folders ${OpenCV_INCLUDE_DIRS})
  foreach(folder IN LISTS OpenCV_INCLUDE_DIRS)
    # Debian keeps it in include/<architecture>/opencv4.
    get_filename_component(parent "${folder}" DIRECTORY)
    get_filename_component(leaf "${folder}" NAME)
    list(APPEND folders "${parent}/${CMAKE_LIBRARY_ARCHITECTURE}/${leaf}")
  endforeach()
  find_file(XFLOW_CVCONFIG cvconfig.h PATHS ${folders} PATH_SUFFIXES opencv2
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The installed OpenCV's cvconfig.h")
  if(NOT XFLOW_CVCONFIG)
    message(FATAL_ERROR "OpenCV's cvconfig.h is not under ${folders}. Set XFLOW_CVCONFIG to its path.")
  endif()
  # Forwarding keeps the rest of its folder off the include path.
  xflow_generate(cvconfig.h "#include \"${XFLOW_CVCONFIG}\"\n")

  file(STRINGS "${XFLOW_CVCONFIG}" have_opencl REGEX "^#define HAVE_OPENCL$")
  if(NOT have_opencl)
    message(STATUS "xflow: this OpenCV has no OpenCL, so only the CPU backend is built")
  elseif(NOT APPLE)
    find_path(XFLOW_OPENCL_INCLUDE_DIR CL/cl.h DOC "The folder that holds CL/cl.h")
    if(NOT XFLOW_OPENCL_INCLUDE_DIR)
      message(FATAL_ERROR "CL/cl.h was not found. Install opencl-c-headers or set XFLOW_OPENCL_INCLUDE_DIR.")
    endif()
    include_directories(SYSTEM "${XFLOW_OPENCL_INCLUDE_DIR}")
  endif()
endfunction()
