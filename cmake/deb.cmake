# SPDX-License-Identifier: Apache-2.0
# What cpack needs to make one .deb of all that is installed.

if(OPENCV_ENABLE_NONFREE)
  set(surf "This package holds SURF, which may be patented.")
else()
  set(surf "This package does not hold SURF, which may be patented.")
endif()
string(JOIN "\n" CPACK_PACKAGE_DESCRIPTION
  "DIS, TV-L1 and Horn-Schunck optical flow, PD-Flow scene flow and descriptor"
  "matching for OpenCV, on the CPU or with OpenCL. To compile against the"
  "library, also install libopencv-dev."
  ""
  "${surf}")
set(CPACK_PACKAGE_CONTACT "The xflow maintainers" CACHE STRING "The Maintainer field of the .deb")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
# Otherwise the packager's umask decides who may read /usr/bin.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# A driver is optional, and as a recommendation apt would pick one at random.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libopencv-dev")

include(CPack)
