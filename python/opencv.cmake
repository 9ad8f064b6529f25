# SPDX-License-Identifier: Apache-2.0
# Leaves OpenCV_DIR at the installed OpenCV or, failing that, at a static one that is built here and now.
include(FetchContent)
include(ProcessorCount)

option(XFLOW_BUNDLE_OPENCV "Build OpenCV from XFLOW_OPENCV_SOURCE even if one is installed" OFF)
set(XFLOW_OPENCV_BUILD_DIR "${CMAKE_BINARY_DIR}/opencv" CACHE PATH "Where to build it")

# Sets `result` to the source tree in a folder, or in an archive that a path or a URL names.
function(xflow_find_opencv_source name result)
  if(IS_DIRECTORY "${name}")
    set(folder "${name}")
  elseif(name MATCHES "://" OR (IS_ABSOLUTE "${name}" AND EXISTS "${name}"))
    # The folder named here has no CMakeLists.txt, so the archive is only unpacked.
    FetchContent_Declare(opencv URL "${name}" SOURCE_SUBDIR not-added)
    FetchContent_MakeAvailable(opencv)
    set(folder "${opencv_SOURCE_DIR}")
  endif()
  # The source package of opencv-python has the tree one level down.
  foreach(tree "${folder}" "${folder}/opencv")
    if(IS_ABSOLUTE "${folder}" AND EXISTS "${tree}/modules/core/CMakeLists.txt")
      set(${result} "${tree}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "XFLOW_OPENCV_SOURCE is '${name}', but must be the absolute path of OpenCV's source tree, "
    "or the absolute path or the URL of an archive of it.")
endfunction()

function(xflow_run_cmake action)
  execute_process(COMMAND "${CMAKE_COMMAND}" ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Could not ${action} OpenCV; the output above has the cause.")
  endif()
endfunction()

function(xflow_build_opencv source prefix)
  set(options
    -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON
    "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
    "-DCMAKE_INSTALL_PREFIX=${prefix}" -DOPENCV_CONFIG_INSTALL_PATH=cmake -DOPENCV_LICENSES_INSTALL_PATH=licenses
    -DBUILD_LIST=core,imgproc,imgcodecs,video,features2d,features -DWITH_OPENCL=ON -DWITH_PNG=ON
    # CMake 4 refuses the minimum version that older trees state.
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 --no-warn-unused-cli -Wno-deprecated)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    # xflow's own code has its AVX-512 whatever this says.
    list(APPEND options -DCPU_DISPATCH=AVX2)
  endif()
  foreach(part TESTS PERF_TESTS JAVA opencv_apps)
    list(APPEND options -DBUILD_${part}=OFF)
  endforeach()
  # Of the image formats xflow needs only PNG, for KITTI's flow files.
  foreach(feature 1394 ADE AVIF CAROTENE EIGEN FFMPEG FLATBUFFERS GSTREAMER GTK HARFBUZZ IMGCODEC_GIF IMGCODEC_HDR
      IMGCODEC_PFM IMGCODEC_PXM IMGCODEC_SUNRASTER IPP ITT JASPER JPEG KLEIDICV LAPACK OBSENSOR OPENCLAMDBLAS
      OPENCLAMDFFT OPENEXR OPENJPEG PROTOBUF QUIRC TIFF UNIFONT V4L VA VA_INTEL VTK WEBP)
    list(APPEND options -DWITH_${feature}=OFF)
  endforeach()
  if(EXISTS "${source}/3rdparty/libpng/CMakeLists.txt")
    list(APPEND options -DBUILD_PNG=ON -DBUILD_ZLIB=ON)
  else()
    # A distribution's source comes without the libraries that OpenCV bundles.
    find_package(PNG)
    if(NOT PNG_FOUND)
      message(FATAL_ERROR "This OpenCV source needs libpng and zlib (Debian: apt install libpng-dev).")
    endif()
  endif()

  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    ProcessorCount(jobs)
  endif()
  set(build "${XFLOW_OPENCV_BUILD_DIR}/build")
  message(STATUS "xflow: building five modules of OpenCV from ${source}, which takes some minutes")
  xflow_run_cmake(configure -S "${source}" -B "${build}" -G "${CMAKE_GENERATOR}" ${options})
  xflow_run_cmake(build --build "${build}" --config Release --parallel ${jobs} --target install)
endfunction()

# To the library this name means "build the tests".
set(named_source "${XFLOW_OPENCV_SOURCE}")
unset(XFLOW_OPENCV_SOURCE CACHE)

if(NOT XFLOW_BUNDLE_OPENCV)
  find_package(OpenCV QUIET)
  if(OpenCV_FOUND AND NOT OpenCV_VERSION VERSION_LESS 4.5)
    message(STATUS "xflow: using OpenCV ${OpenCV_VERSION} in ${OpenCV_DIR}")
    return()
  elseif(OpenCV_FOUND)
    # Its targets exist now, so no other OpenCV can take its place in this run.
    message(FATAL_ERROR "xflow needs OpenCV 4.5 or later, but ${OpenCV_DIR} has ${OpenCV_VERSION}. Set the "
      "environment variables XFLOW_BUNDLE_OPENCV=ON and XFLOW_OPENCV_SOURCE, to build a newer one from its source.")
  endif()
endif()
if(NOT named_source)
  message(FATAL_ERROR "xflow needs OpenCV's C++ libraries, which pip's opencv-python does not have. Either\n"
    "  install them (Debian: apt install libopencv-dev opencl-c-headers), or\n"
    "  set the environment variable OpenCV_DIR to the folder of your OpenCVConfig.cmake, or\n"
    "  set XFLOW_OPENCV_SOURCE to OpenCV's source (a folder, an archive or a URL), to have it built for you.")
endif()

xflow_find_opencv_source("${named_source}" opencv_tree)
set(opencv_prefix "${XFLOW_OPENCV_BUILD_DIR}/installed")
xflow_build_opencv("${opencv_tree}" "${opencv_prefix}")
set(OpenCV_DIR "${opencv_prefix}/cmake" CACHE PATH "" FORCE)
set(CMAKE_DISABLE_FIND_PACKAGE_OpenCV OFF)
if(EXISTS "${opencv_tree}/3rdparty/include/opencl/1.2/CL/cl.h")
  set(XFLOW_OPENCL_INCLUDE_DIR "${opencv_tree}/3rdparty/include/opencl/1.2" CACHE PATH "")
endif()
install(FILES "${opencv_tree}/LICENSE" DESTINATION xflow/licenses RENAME opencv-LICENSE)
install(DIRECTORY "${opencv_prefix}/licenses/" DESTINATION xflow/licenses OPTIONAL)
