# SPDX-License-Identifier: Apache-2.0
# The installed library, its headers, and what find_package(xflow) reads.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/xflow")
install(TARGETS opencv_xflow EXPORT xflow-targets)
install(DIRECTORY "${XFLOW_ROOT}/include/" TYPE INCLUDE)
install(FILES "${XFLOW_ROOT}/LICENSE" TYPE DOC)
install(EXPORT xflow-targets NAMESPACE xflow:: DESTINATION "${package_dir}")

configure_file("${CMAKE_CURRENT_LIST_DIR}/xflow-config.cmake.in" package/xflow-config.cmake @ONLY)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/xflow-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_dir}")
