#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks that code compiled for AVX can be reached only through the run-time dispatch: an AVX object may offer
# the linker no function outside its own opt_AVX* namespace.
# Usage: test/package/avx_isolation.sh OBJECT...   Give all the objects of the library.
set -euo pipefail
source "$(dirname "$0")/helpers.bash"

leaks() { nm --defined-only --extern-only --demangle "$@" | awk '$2 ~ /^[TW]$/ && !/::opt_AVX/'; }

avx_objects=()
for object; do
    [[ ${object##*/} != *.avx* ]] || avx_objects+=("$object")
done
if ((${#avx_objects[@]} == 0)); then
    echo "Skipped: this build has no AVX code"
    exit 77
fi

# The check must notice the usual leak, an inline function that was not inlined.
"${CXX:-c++}" -x c++ -c -O0 -o "$work/leaky.o" - <<'END'
#include <algorithm>
float least(float a, float b) { return std::min(a, b); }
END
[[ $(leaks "$work/leaky.o") == *std::min* ]] || die "the check missed a leaked inline function"

found=$(leaks "${avx_objects[@]}")
[[ -z $found ]] || die "the baseline code could call these AVX copies:"$'\n'"$found"
echo "${#avx_objects[@]} AVX objects keep their code to themselves"
