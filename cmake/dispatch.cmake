# SPDX-License-Identifier: Apache-2.0
# Run-time SIMD dispatch for the standalone build: the counterpart of ocv_add_dispatched_file.

set(XFLOW_AVX2_FEATURES SSE3 SSSE3 SSE4_1 POPCNT SSE4_2 FP16 FMA3 AVX AVX2)
set(XFLOW_AVX512_SKX_FEATURES ${XFLOW_AVX2_FEATURES} AVX_512F AVX512_COMMON AVX512_SKX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set(XFLOW_AVX2_FLAGS /arch:AVX2)
  set(XFLOW_AVX512_SKX_FLAGS /arch:AVX512)
else()
  set(XFLOW_AVX2_FLAGS -mavx2 -mfma -mf16c -mpopcnt)
  set(XFLOW_AVX512_SKX_FLAGS ${XFLOW_AVX2_FLAGS} -mavx512f -mavx512cd -mavx512vl -mavx512bw -mavx512dq)
endif()

function(xflow_generate_cpu_config baseline modes)
  set(text "#ifndef CV_ENABLE_INTRINSICS\n#define CV_ENABLE_INTRINSICS\n#endif\n")
  foreach(feature IN LISTS baseline)
    string(APPEND text "#define CV_CPU_COMPILE_${feature} 1\n#define CV_CPU_BASELINE_COMPILE_${feature} 1\n")
  endforeach()
  foreach(mode IN LISTS modes)
    string(APPEND text "#define CV_CPU_DISPATCH_COMPILE_${mode} 1\n")
  endforeach()
  xflow_generate(cv_cpu_config.h "${text}")
endfunction()

# Declares the file's functions once per mode. It leaves the same macros set and unset as OpenCV's
# header of this name does, so that code which compiles in one build compiles in the other.
function(xflow_generate_declarations stem modes)
  set(text "")
  set(widest_first BASELINE)
  set(undefine "#undef CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN\n#undef CV_CPU_OPTIMIZATION_NAMESPACE_END\n")
  foreach(mode IN LISTS modes)
    string(APPEND text
      "#undef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY\n"
      "#define CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY\n"
      "#define CV_CPU_DISPATCH_MODE ${mode}\n"
      "${undefine}"
      "#define CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN namespace opt_${mode} {\n"
      "#define CV_CPU_OPTIMIZATION_NAMESPACE_END }\n"
      "#include \"${stem}.simd.hpp\"\n"
      "${undefine}"
      "#undef CV_CPU_DISPATCH_MODE\n\n")
    string(PREPEND widest_first "${mode}, ")
  endforeach()
  xflow_generate(${stem}.simd_declarations.hpp "${text}#define CV_CPU_DISPATCH_MODES_ALL ${widest_first}\n")
endfunction()

# Sets the variable named by `result` to the generated sources, narrowest mode first.
function(xflow_generate_dispatch result)
  set(baseline "")
  set(modes "")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(baseline SSE SSE2)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|MSVC")
      set(modes ${XFLOW_SIMD_MODES})
    endif()
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    set(baseline NEON)
  endif()
  xflow_generate_cpu_config("${baseline}" "${modes}")

  foreach(stem IN LISTS XFLOW_SIMD_STEMS)
    xflow_generate_declarations(${stem} "${modes}")
  endforeach()

  set(sources "")
  foreach(mode IN LISTS modes)
    string(TOLOWER ${mode} suffix)
    set(definitions CV_CPU_DISPATCH_MODE=${mode})
    foreach(feature IN LISTS XFLOW_${mode}_FEATURES)
      list(APPEND definitions CV_CPU_COMPILE_${feature}=1)
    endforeach()
    foreach(stem IN LISTS XFLOW_SIMD_STEMS)
      xflow_generate(${stem}.${suffix}.cpp "#include \"precomp.hpp\"\n#include \"${stem}.simd.hpp\"\n")
      set(source "${XFLOW_GENERATED_DIR}/${stem}.${suffix}.cpp")
      set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_DEFINITIONS "${definitions}" COMPILE_OPTIONS "${XFLOW_${mode}_FLAGS}")
      list(APPEND sources "${source}")
    endforeach()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
