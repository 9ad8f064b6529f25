# SPDX-License-Identifier: Apache-2.0
# The tests that CTest runs; doc/testing.md explains their labels. CTest reads this file each time it starts,
# after the build's paths from cmake/tests.cmake. So a new suite or script needs no edit here.

set(test_dir "${CMAKE_CURRENT_LIST_DIR}")

# OpenCV passes over CPU devices, PoCL's included, unless it is asked for one.
if(NOT DEFINED ENV{OPENCV_OPENCL_DEVICE})
  set(ENV{OPENCV_OPENCL_DEVICE} :CPU:)
endif()
if(NOT DEFINED ENV{XFLOW_SAMPLES})
  set(ENV{XFLOW_SAMPLES} "${opencv_source}/samples/data")
endif()

# A command that exits with 77 has skipped itself.
function(add_labelled_test label name)
  add_test(${label}/${name} ${ARGN})
  set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

# One entry for each gtest suite and backend, as starting a process for every test would take minutes.
function(add_library_tests)
  execute_process(COMMAND ${test_program} --gtest_list_tests OUTPUT_VARIABLE listing RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    add_labelled_test(cpu list_the_tests ${test_program} --gtest_list_tests)
    add_labelled_test(opencl list_the_tests ${test_program} --gtest_list_tests)
    return()
  endif()
  string(REGEX REPLACE " *#[^\n]*|\r" "" listing "${listing}")
  string(REGEX MATCHALL "[A-Za-z0-9_/]+[.](\n  [^\n]+)+" suites "${listing}")
  foreach(tests IN LISTS suites)
    string(REGEX MATCH "^[^.]+" suite "${tests}")
    string(REGEX REPLACE "^(CPU|OpenCL)/" "" name ${suite})
    string(REGEX REPLACE "\n  [^\n]*OpenCL[^\n]*" "" cpu_tests "${tests}")
    if(cpu_tests MATCHES "\n" AND NOT suite MATCHES OpenCL)
      add_labelled_test(cpu ${name} ${test_program} --gtest_filter=${suite}.*-*OpenCL*)
      set_tests_properties(cpu/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed")
    endif()
    if(tests MATCHES OpenCL)
      set(filter ${suite}.*OpenCL*)
      if(suite MATCHES OpenCL)
        set(filter ${suite}.*)
      endif()
      add_labelled_test(opencl ${name} ${test_program} --gtest_filter=${filter})
      set_tests_properties(opencl/${name} PROPERTIES FAIL_REGULAR_EXPRESSION "\n0 OpenCL tests ran")
    endif()
  endforeach()
endfunction()

function(add_program_tests)
  file(GLOB scripts "${test_dir}/cli/*.sh")
  foreach(script IN LISTS scripts)
    get_filename_component(name "${script}" NAME_WE)
    add_labelled_test(cli ${name} bash "${script}" "${program}")
  endforeach()
endfunction()

# The tests of the kernels must all skip here. If one runs, hiding OpenCL has failed.
function(add_tests_without missing)
  set(hide bash "${test_dir}/platforms/without_opencl.sh" ${missing})
  add_labelled_test(no-device library_without_${missing}
    ${hide} "${test_program}" --gtest_filter=WithoutDevice.*:*OpenCL*)
  set_tests_properties(no-device/library_without_${missing} PROPERTIES
    FAIL_REGULAR_EXPRESSION "\n[1-9][0-9]* OpenCL tests ran|\n0 passed")
  add_labelled_test(no-device program_without_${missing}
    ${hide} bash "${test_dir}/platforms/cpu_only.sh" "${program}" "no driver")
endfunction()

add_library_tests()
if(program AND is_native_linux)
  add_program_tests()
  add_tests_without(driver)
  add_tests_without(loader)
endif()
if(standalone_build AND is_native_linux)
  add_labelled_test(package install "${test_dir}/package/check.sh" "${standalone_build}")
  add_labelled_test(package exports "${test_dir}/package/exports.sh" "${library}")
  add_labelled_test(package deb "${test_dir}/package/deb.sh" "${standalone_build}")
  add_labelled_test(package avx_isolation "${test_dir}/package/avx_isolation.sh" ${library_objects})
  # These two write the build folder's list of installed files.
  set_tests_properties(package/install package/deb PROPERTIES RESOURCE_LOCK install_manifest)
  add_labelled_test(cli samples bash "${test_dir}/samples.sh" "${program}")
  add_labelled_test(scripts tables "${test_dir}/../scripts/tables.sh" --test)
endif()
