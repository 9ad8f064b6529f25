# SPDX-License-Identifier: Apache-2.0
# For the throwaway GCC builds of doc/platforms.md, which name this file in CMAKE_PROJECT_INCLUDE.

set(XFLOW_SANITIZE "" CACHE STRING "What -fsanitize gets, such as address,undefined")
set(XFLOW_PLAIN_BUILD "" CACHE PATH "With XFLOW_SANITIZE: a build of the same sources that has opencv_test_xflow")
set(XFLOW_TEST_FILES "" CACHE STRING "Compile only the test/test_NAME.cpp whose NAME matches this")

# CMake has one precompiled header per target, so an empty target makes the one for each instruction set.
function(xflow_precompile_for_mode mode)
  string(TOLOWER ${mode} suffix)
  set(sources ${dispatched_sources})
  list(FILTER sources INCLUDE REGEX "[.]${suffix}[.]cpp$")
  if(NOT sources)
    return()
  endif()
  list(GET sources 0 first)
  set(target xflow_header_${suffix})
  xflow_generate(${target}.cpp "")
  add_library(${target} OBJECT "${XFLOW_GENERATED_DIR}/${target}.cpp")
  xflow_configure_target(${target})
  xflow_use_modules(${target} core)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_property(of_library TARGET opencv_xflow PROPERTY ${property})
    get_property(of_source SOURCE "${first}" PROPERTY ${property})
    set_property(TARGET ${target} PROPERTY ${property} ${of_library} ${of_source})
  endforeach()
  target_compile_definitions(${target} PRIVATE CVAPI_EXPORTS)
  target_precompile_headers(${target} PRIVATE "${XFLOW_ROOT}/src/precomp.hpp" <opencv2/core/hal/intrin.hpp>)

  set(header "${PROJECT_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx")
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -Winvalid-pch "-include${header}")
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS "${header}.gch")
endfunction()

# The tests' own code is slow to compile and is not what is on trial, so it comes ready from the plain build.
# The linker keeps the first copy of an inline function: the instrumented ones lead, but for the AVX objects.
function(xflow_add_borrowed_tests)
  set(borrowed ${XFLOW_TEST_SOURCES})
  list(TRANSFORM borrowed REPLACE ".*/test/(.*)" "opencv_test_xflow.dir/test/\\1.o")
  set(support "${XFLOW_ROOT}/test/hook/tear_down.cpp" ${XFLOW_SUPPORT_SOURCES} ${XFLOW_REFERENCE_SOURCES})
  list(TRANSFORM support REPLACE ".*/test/(.*)" "xflow_test_support.dir/test/\\1.o")
  list(APPEND borrowed ${support})
  list(TRANSFORM borrowed PREPEND "${XFLOW_PLAIN_BUILD}/CMakeFiles/")

  set(objects $<TARGET_OBJECTS:opencv_xflow>)
  set(avx "[.]avx[^/]*$")
  add_executable(opencv_test_xflow $<FILTER:${objects},EXCLUDE,${avx}>)
  target_link_libraries(opencv_test_xflow PRIVATE
    ${borrowed} $<FILTER:${objects},INCLUDE,${avx}> "${XFLOW_PLAIN_BUILD}/libopencv_ts.a" ${XFLOW_FILE_LIBRARIES}
    Threads::Threads)
  xflow_use_modules(opencv_test_xflow ${XFLOW_MODULES} calib3d videoio highgui optflow)
  xflow_configure_target(opencv_test_xflow)
  set_target_properties(opencv_test_xflow PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY "${XFLOW_BIN_DIR}")
endfunction()

function(xflow_sanitize)
  xflow_add_borrowed_tests()
  xflow_add_program(xflow_canary "${XFLOW_ROOT}/test/platforms/canary.cpp")
  foreach(target opencv_xflow xflow opencv_test_xflow xflow_canary)
    target_compile_options(${target} PRIVATE -fsanitize=${XFLOW_SANITIZE} -fno-omit-frame-pointer -g1)
    target_link_options(${target} PRIVATE -fsanitize=${XFLOW_SANITIZE})
  endforeach()
  if(XFLOW_SANITIZE MATCHES "undefined")
    # These checks keep the registers of a SIMD loop in memory, which makes it several times slower to compile.
    set(simd_sources ${XFLOW_LIBRARY_SOURCES})
    list(FILTER simd_sources INCLUDE REGEX "/stages(_cpu)?[.]cpp$")
    set(lighter -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
    # GCC 12 does not align the stack frames of the use-after-return check for AVX-512.
    list(APPEND lighter --param=asan-use-after-return=0)
    set_property(SOURCE ${simd_sources} ${dispatched_sources} APPEND PROPERTY COMPILE_OPTIONS ${lighter})
  endif()
  if(XFLOW_SANITIZE STREQUAL "thread")
    foreach(target xflow opencv_test_xflow xflow_canary)
      target_sources(${target} PRIVATE
        "${XFLOW_ROOT}/test/platforms/plain_threads.cpp" "${XFLOW_ROOT}/test/platforms/visible_counts.cpp")
    endforeach()
  endif()
endfunction()

function(xflow_adjust_check_build)
  if(XFLOW_SANITIZE)
    xflow_sanitize()
  endif()
  foreach(source IN LISTS XFLOW_TEST_SOURCES)
    if(XFLOW_TEST_FILES AND NOT source MATCHES "/test_(main|${XFLOW_TEST_FILES})[.]cpp$")
      set_source_files_properties("${source}" PROPERTIES HEADER_FILE_ONLY ON)
    endif()
  endforeach()

  foreach(mode IN LISTS XFLOW_SIMD_MODES)
    xflow_precompile_for_mode(${mode})
  endforeach()
endfunction()

cmake_language(DEFER CALL xflow_adjust_check_build)
