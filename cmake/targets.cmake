# SPDX-License-Identifier: Apache-2.0
# What both builds do to the library, the program and the samples. The including build defines
#   xflow_apply_flags(target)            its warnings and definitions
#   xflow_use_modules(target module...)  headers and libraries of those OpenCV modules that exist

include("${CMAKE_CURRENT_LIST_DIR}/file_libraries.cmake")

function(xflow_configure_target target)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
  xflow_apply_flags(${target})
endfunction()

# For targets that include headers from src/.
function(xflow_use_internals target)
  target_include_directories(${target} PRIVATE "${XFLOW_ROOT}/src" "${XFLOW_GENERATED_DIR}")
  target_compile_definitions(${target} PRIVATE __OPENCV_BUILD=1 CL_TARGET_OPENCL_VERSION=120)
endfunction()

# A linker keeps one copy of each inline function. Were that an AVX file's copy, the baseline code would run
# AVX instructions on processors that lack them. So with GCC each AVX file keeps its copies private. Other
# compilers inline them all when optimising. test/package/avx_isolation.sh checks the outcome.
function(xflow_configure_avx_sources)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    return()
  endif()
  set(options -fno-weak)
  if(MINGW)
    # There, private copies of imported type information clash. GCC also does not align the stack for AVX.
    list(APPEND options -fno-rtti -Wa,-muse-unaligned-vector-move)
  endif()
  foreach(stem IN LISTS XFLOW_SIMD_STEMS)
    set(prefix "${XFLOW_GENERATED_DIR}/${stem}")
    set_property(SOURCE "${prefix}.avx2.cpp" "${prefix}.avx512_skx.cpp" APPEND PROPERTY COMPILE_OPTIONS ${options})
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
      # GCC 12 warns about the undefined vectors in its own AVX-512 header.
      set_property(SOURCE "${prefix}.avx512_skx.cpp" APPEND PROPERTY
        COMPILE_OPTIONS -Wno-uninitialized -Wno-maybe-uninitialized)
    endif()
  endforeach()
endfunction()

function(xflow_configure_library)
  xflow_configure_target(opencv_xflow)
  xflow_use_internals(opencv_xflow)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Lets sqrt inline. Never fast-math: NaN and infinity mean "no data" here.
    target_compile_options(opencv_xflow PRIVATE -fno-math-errno)
  endif()
  if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(exports "${XFLOW_ROOT}/cmake/exports.map")
    target_link_options(opencv_xflow PRIVATE "LINKER:--version-script=${exports}")
    set_property(TARGET opencv_xflow APPEND PROPERTY LINK_DEPENDS "${exports}")
  endif()
  if(TARGET ${XFLOW_ESTIMATORS})
    set_property(SOURCE "${XFLOW_ROOT}/src/camera/fit.cpp" APPEND PROPERTY COMPILE_DEFINITIONS XFLOW_HAVE_ESTIMATORS)
  endif()
  xflow_link_file_formats(opencv_xflow)
  xflow_configure_avx_sources()
endfunction()

function(xflow_add_program target)
  add_executable(${target} ${ARGN})
  xflow_configure_target(${target})
  xflow_use_modules(${target} xflow ${XFLOW_MODULES} calib3d geometry videoio)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${XFLOW_BIN_DIR}")
endfunction()

option(XFLOW_WITH_FFMPEG "Let the program read video through FFmpeg's libraries, if they are found" ON)

function(xflow_link_ffmpeg target)
  xflow_find_package(FFMPEG libavformat>=59 libavcodec libavutil libswscale)
  if(XFLOW_FFMPEG_FOUND)
    target_sources(${target} PRIVATE ${XFLOW_FFMPEG_SOURCES})
    target_link_libraries(${target} PRIVATE PkgConfig::XFLOW_FFMPEG)
    target_compile_definitions(${target} PRIVATE XFLOW_HAVE_FFMPEG=1)
  elseif(XFLOW_WITH_FFMPEG)
    message(NOTICE "The libraries of FFmpeg 5 or later were not found, so xflow will read video through OpenCV")
  endif()
endfunction()

option(XFLOW_WITH_TIFF "Let the program read and write TIFF stacks through libtiff, if it is found" ON)

function(xflow_link_tiff target)
  xflow_find_package(TIFF libtiff-4>=4.3)
  if(XFLOW_TIFF_FOUND)
    target_link_libraries(${target} PRIVATE PkgConfig::XFLOW_TIFF)
    set_property(SOURCE "${XFLOW_ROOT}/apps/xflow/video/tiff_stack.cpp" APPEND PROPERTY COMPILE_DEFINITIONS XFLOW_HAVE_TIFF)
    set_property(SOURCE "${XFLOW_ROOT}/apps/xflow/video/tiff_stack.cpp" PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  elseif(XFLOW_WITH_TIFF)
    message(NOTICE "libtiff 4.3 or later was not found, so xflow will refuse TIFF stacks")
  endif()
endfunction()

# The folders are relative to the install prefix.
function(xflow_add_app bin_dir lib_dir)
  xflow_add_program(xflow ${XFLOW_APP_SOURCES})
  xflow_link_ffmpeg(xflow)
  xflow_link_tiff(xflow)
  xflow_use_file_libraries(xflow "${XFLOW_ROOT}/apps/xflow/video/hdf5_file.cpp" HDF5)
  target_include_directories(xflow PRIVATE "${XFLOW_ROOT}/apps/xflow")
  target_compile_definitions(xflow PRIVATE XFLOW_VERSION="${XFLOW_VERSION}")
  if(MSVC)
    target_sources(xflow PRIVATE "${XFLOW_ROOT}/apps/xflow/windows/utf8.manifest")
  elseif(MINGW)
    target_sources(xflow PRIVATE "${XFLOW_ROOT}/apps/xflow/windows/utf8.rc")
  endif()

  # A relative run path keeps the installed tree movable.
  get_filename_component(from "${bin_dir}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  get_filename_component(to "${lib_dir}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH bin_to_lib "${from}" "${to}")
  if(APPLE)
    set(origin "@loader_path")
  else()
    set(origin "$ORIGIN")
  endif()
  set_target_properties(xflow PROPERTIES INSTALL_RPATH "${origin}/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS xflow RUNTIME DESTINATION "${bin_dir}")
endfunction()

function(xflow_add_samples)
  add_custom_target(xflow_samples)
  foreach(source IN LISTS XFLOW_SAMPLE_SOURCES)
    get_filename_component(name "${source}" NAME_WE)
    # This sample fits a homography.
    if(name STREQUAL "compensated_flow" AND NOT TARGET opencv_calib3d AND NOT TARGET opencv_geometry)
      continue()
    endif()
    if(name MATCHES "^(stream_flow|flow_data_set|stabilize|track_points)$" AND NOT TARGET opencv_videoio)
      continue()
    endif()
    xflow_add_program(example_xflow_${name} "${source}")
    add_dependencies(xflow_samples example_xflow_${name})
  endforeach()
endfunction()
