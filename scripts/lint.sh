#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks layout and style; any finding is an error.
# Usage: scripts/lint.sh [FILE]...   The default is every source file.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/python.sh"

files=()
for file; do
    [[ -f $file ]] || die "no such file: $file"
    files+=("$(realpath -s "$file")")
done
cd "$root"
if (($# == 0)); then
    mapfile -t files < <(find "$root"/{.ci,apps,include,misc,perf,python,samples,scripts,src,test} -type f | sort)
fi

cpp=() bindings=() kernels=() shell=() scripts=() typed=()
for file in "${files[@]}"; do
    case $file in
    "$root"/python/src/*) bindings+=("$file") ;;
    *.cpp | *.hpp) cpp+=("$file") ;;
    *.cl) kernels+=("$file") ;;
    *.sh | */.ci/*) shell+=("$file") ;;
    "$root"/misc/python/test/*.py | "$root"/python/tests/*.py) scripts+=("$file") ;;
    *.py) scripts+=("$file") typed+=("$file") ;;
    *.pyi) typed+=("$file") ;;
    esac
done

failures=()
check() {
    say "$1"
    "${@:2}" || failures+=("$1")
}

if ((${#cpp[@]} + ${#bindings[@]} + ${#kernels[@]})); then
    need clang-format:clang-format
    check clang-format clang-format --dry-run --Werror "${cpp[@]}" "${bindings[@]}" "${kernels[@]}"
fi

# cv::norm's maximum norm skips NaN, so a result that is all NaN would pass a test that used it.
lacks_maximum_norm() { ! grep -rnE --exclude-dir=reference '(norm\(.*|^ *|, )NORM_INF\)' test perf; }
check "comparisons that see NaN" lacks_maximum_norm

# tsort fails on a cycle, and names its folders.
has_no_include_cycle() {
    grep -roE '^#include "[a-z0-9_]+/' src | sed -E 's|^src/([^/]+)/.*"(.*)/$|\1 \2|;t;d' | tsort >/dev/null
}
check "no cycle among the folders of src" has_no_include_cycle

if ((${#shell[@]})); then
    need shellcheck:shellcheck
    check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR --source-path="$root" "${shell[@]}"
fi

if ((${#scripts[@]})); then
    need flake8:flake8
    check flake8 flake8 --max-line-length 110 "${scripts[@]}"
fi

if ((${#typed[@]})); then
    need mypy:mypy python3-numpy
    check mypy mypy --strict --config-file scripts/lib/mypy.ini --cache-dir "$cache/mypy" "${typed[@]}"
fi

if ((${#cpp[@]})); then
    need clang-tidy-22:clang-tidy-22 python3:python3
    need_compiler
    need_opencv
    need_opencv_source
    need_decoders
    # A folder of its own, never built: clang cannot read GCC's precompiled headers.
    configure_standalone "$build_dir/lint" -DXFLOW_OPENCV_SOURCE="$opencv_source" \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DXFLOW_WERROR=OFF
    check clang-tidy python3 scripts/lib/tidy.py \
        --build "$build_dir/lint" --cache "$cache/tidy" --jobs "$jobs" "${cpp[@]}"
fi

if ((${#bindings[@]})); then
    need clang-tidy-22:clang-tidy-22 python3:python3
    need_compiler
    need_opencv
    choose_python
    need_tools lint 'nanobind>=3.1,<4'
    cmake -S python -B "$build_dir/lint-python" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
        -DPython_EXECUTABLE="$python" -Dnanobind_DIR="$("$tools/bin/python" -m nanobind --cmake_dir)" \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
    check "clang-tidy on the bindings" python3 scripts/lib/tidy.py \
        --build "$build_dir/lint-python" --cache "$cache/tidy" --jobs "$jobs" "${bindings[@]}"
fi

((${#failures[@]} == 0)) || die "failed: ${failures[*]}"
say "No findings"
