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

# OpenCV makes no pkg-config file by default, and one that is found may be another OpenCV's. So this file
# names the OpenCV that xflow was built against.
function(xflow_install_pkg_config)
  file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(TRANSFORM OpenCV_INCLUDE_DIRS REPLACE "^.+$" "-I\"\\0\"" OUTPUT_VARIABLE opencv_cflags)
  list(JOIN opencv_cflags " " opencv_cflags)

  get_target_property(core opencv_core LOCATION)
  get_filename_component(opencv_libdir "${core}" DIRECTORY)
  if(TARGET ${XFLOW_ESTIMATORS})
    set(private_libs -l${XFLOW_ESTIMATORS})
  endif()
  list(APPEND private_libs ${XFLOW_FILE_LIBRARIES})
  list(JOIN private_libs " " private_libs)
  list(JOIN XFLOW_MODULES " -lopencv_" opencv_libs)
  set(opencv_libs "-L\"${opencv_libdir}\" -lopencv_${opencv_libs}")

  configure_file("${XFLOW_ROOT}/cmake/xflow.pc.in" xflow.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/xflow.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
xflow_install_pkg_config()
