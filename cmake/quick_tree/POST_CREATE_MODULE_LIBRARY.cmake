# SPDX-License-Identifier: Apache-2.0
# OpenCV runs this hook for each module of `scripts/build-in-tree.sh --quick`. Its own code is not what that
# build tests, so it is compiled in a hurry.
if(TARGET ${the_module} AND NOT the_module STREQUAL "opencv_xflow")
  target_compile_options(${the_module} PRIVATE -O1 -w)
endif()
