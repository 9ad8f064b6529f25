# SPDX-License-Identifier: Apache-2.0
# OpenCV runs this hook for each module of `scripts/build-in-tree.sh --quick`. Its own code is not what that
# build tests, so it is compiled in a hurry, and optimised only where the tests would wait for it.
if(the_module MATCHES "^opencv_(core|imgproc|video)$")
  target_compile_options(${the_module} PRIVATE -O1 -w)
elseif(TARGET ${the_module} AND NOT the_module STREQUAL "opencv_xflow")
  target_compile_options(${the_module} PRIVATE -O0 -w)
endif()
