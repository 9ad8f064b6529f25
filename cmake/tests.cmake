# SPDX-License-Identifier: Apache-2.0
# Completes opencv_test_xflow and opencv_perf_xflow, whichever of them the including build has made.

function(xflow_configure_test_code target)
  xflow_configure_target(${target})
  xflow_use_internals(${target})
  xflow_use_modules(${target} ts ${XFLOW_MODULES} calib3d geometry videoio highgui optflow xfeatures2d)
  target_include_directories(${target} PRIVATE "${XFLOW_ROOT}/include" "${XFLOW_ROOT}/test")
  # test/hook/tear_down.cpp explains the renaming.
  target_compile_definitions(${target} PRIVATE __OPENCV_TESTS=1 testTearDown=finishTest)
  if(XFLOW_HAVE_OPTFLOW)
    target_compile_definitions(${target} PRIVATE XFLOW_HAVE_OPTFLOW=1)
  endif()
  if(XFLOW_HAVE_XFEATURES2D)
    target_compile_definitions(${target} PRIVATE XFLOW_HAVE_XFEATURES2D=1)
  endif()
  # -fPIC against -fPIE would keep these targets from sharing a precompiled header.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Test code takes longer to compile than to run.
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
endfunction()

function(xflow_add_test_support)
  add_library(xflow_test_support OBJECT
    "${XFLOW_ROOT}/test/hook/tear_down.cpp" ${XFLOW_SUPPORT_SOURCES} ${XFLOW_REFERENCE_SOURCES})
  xflow_configure_test_code(xflow_test_support)
  target_precompile_headers(xflow_test_support PRIVATE "${XFLOW_ROOT}/test/test_precomp.hpp")

  if(XFLOW_REFERENCE_SOURCES AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Speed-ups are quoted against these, so they are optimised but stay scalar.
    set_source_files_properties(${XFLOW_REFERENCE_SOURCES} PROPERTIES
      COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-fno-tree-slp-vectorize" SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

function(xflow_complete_tests)
  foreach(target opencv_test_xflow opencv_perf_xflow)
    if(NOT TARGET ${target})
      continue()
    endif()
    if(NOT TARGET xflow_test_support)
      xflow_add_test_support()
    endif()
    xflow_configure_test_code(${target})
    # With MSVC, OpenCV has given the target a precompiled header of its own.
    set_property(TARGET ${target} PROPERTY PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM xflow_test_support)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${XFLOW_BIN_DIR}")

    # Tests call hidden functions, so they take the library's objects in place of the library. The linker
    # keeps the first copy of an inline function, so the AVX objects go last, among the libraries.
    set(objects $<TARGET_OBJECTS:opencv_xflow>)
    set(avx "[.]avx[^/]*$")
    target_sources(${target} PRIVATE $<FILTER:${objects},EXCLUDE,${avx}> $<TARGET_OBJECTS:xflow_test_support>)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    list(REMOVE_ITEM libraries opencv_xflow)
    set_property(TARGET ${target} PROPERTY
      LINK_LIBRARIES $<FILTER:${objects},INCLUDE,${avx}> ${libraries} ${XFLOW_FILE_LIBRARIES} Threads::Threads
      ${CMAKE_DL_LIBS})
  endforeach()
endfunction()

# Writes the file that tells CTest where this build's programs are, and leads it on to the list of tests.
function(xflow_write_test_list path opencv_source)
  set(test_program ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:opencv_test_xflow>)
  set(library $<TARGET_FILE:opencv_xflow>)
  set(library_objects $<TARGET_OBJECTS:opencv_xflow>)
  if(TARGET xflow)
    set(program $<TARGET_FILE:xflow>)
  endif()
  if(PROJECT_NAME STREQUAL "xflow")
    set(standalone_build "${PROJECT_BINARY_DIR}")
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
    set(is_native_linux ON)
  endif()
  foreach(name test_program library library_objects program standalone_build is_native_linux opencv_source)
    string(APPEND text "set(${name} [==[${${name}}]==])\n")
  endforeach()
  # A generator with several configurations tests its Release one.
  file(GENERATE OUTPUT "${path}" CONTENT "${text}include([==[${XFLOW_ROOT}/test/test_list.cmake]==])\n"
    CONDITION "$<OR:$<NOT:$<BOOL:${CMAKE_CONFIGURATION_TYPES}>>,$<CONFIG:Release>>")
endfunction()

function(xflow_enable_ctest opencv_source)
  xflow_write_test_list("${PROJECT_BINARY_DIR}/test_list.cmake" "${opencv_source}")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/test_list.cmake")
endfunction()
