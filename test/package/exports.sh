#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks that the library has a versioned soname, and exports what the public headers declare and no more.
# Usage: test/package/exports.sh LIBRARY
set -euo pipefail
source "$(dirname "$0")/helpers.bash"
library=${1:?give the path to libopencv_xflow.so}
headers=("$root"/include/opencv2/xflow/*.hpp)

# Most of an algorithm's methods are pure virtual or inline, and so need no symbol. The others are create(), the
# accessors that came after version 1.0, and those that END lists.
declared_functions() {
    awk '/^class CV_EXPORTS/ { class = $3 }
        /^CV_EXPORTS|CV_WRAP static / && !/\(/ { getline rest; $0 = $0 " " rest }
        /^CV_EXPORTS/ { sub(/CV_WRAP_AS\([A-Za-z]+\)/, ""); sub(/\(.*/, ""); print "cv::xflow::" $NF }
        /CV_WRAP static |CV_WRAP [a-z]+ [gs]et[A-Za-z]+\(.*;$/ { sub(/\(.*/, ""); print "cv::xflow::" class "::" $NF }
        END {
            split("PendingFile ~PendingFile write commit fail", members)
            for (i in members) print "cv::xflow::PendingFile::" members[i]
            print "cv::xflow::DeviceError::DeviceError"
            print "cv::xflow::FlowStream::~FlowStream"
            print "cv::xflow::CudaSharedMemory::~CudaSharedMemory"
            print "cv::xflow::CudaSharedMemory::create"
            print "cv::xflow::NpyStack::~NpyStack"
            print "cv::xflow::NpyStack::create"
            print "cv::xflow::DenseFlow::calcBatch"
            print "cv::xflow::DenseFlow::calcSequence"
            print "cv::xflow::DenseFlow::calcMasked"
            print "cv::xflow::PDSceneFlow::estimateRigidMotion"
            print "cv::xflow::PDSceneFlow::findInputProblems"
        }' "${headers[@]}" | sort -u
}

# Every defined symbol, weak and unique ones too, except the type information of the public classes.
exported() {
    local classes
    classes=$(awk '/^class CV_EXPORTS/ { print $3 }' "${headers[@]}" | paste -s -d '|')
    nm --dynamic --defined-only --demangle "$1" | cut -d ' ' -f 3- |
        sed -E "/^(typeinfo|typeinfo name|vtable) for cv::xflow::($classes)\$/d; s/(\[abi:|\().*//" | sort -u
}

differences() { exported "$1" | diff <(declared_functions) -; }

# The comparison must notice the usual leak, which hidden visibility does not stop.
"${CXX:-c++}" -x c++ -shared -fPIC -fvisibility=hidden -o "$work/leaky.so" - <<'END'
#include <vector>
void grow(std::vector<int>& values) { values.resize(9); }
END
[[ $(differences "$work/leaky.so") == *"> std::vector<int"* ]] || die "the check missed a leaked template"

differences "$library" || die "symbols marked > are not public API, and those marked < are missing"

soname=$(readelf --dynamic "$library" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p')
[[ $soname =~ ^libopencv_xflow\.so\.[0-9]+$ ]] || die "the soname '$soname' has no version"
echo "$soname exports the $(declared_functions | wc -l) public functions and no others"
