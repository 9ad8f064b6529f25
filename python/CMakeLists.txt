# SPDX-License-Identifier: Apache-2.0
# The extension module of the pip package. pyproject.toml starts this build.
cmake_minimum_required(VERSION 3.18)
include(CheckLanguage)
project(xflow_python LANGUAGES NONE)

check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(FATAL_ERROR "xflow needs a C++17 compiler, and none was found (Debian: apt install g++).")
endif()
enable_language(CXX)

find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "xflow needs Python 3.10 or later with its headers (Debian: apt install python3-dev).")
endif()
find_package(nanobind CONFIG REQUIRED)

include(opencv.cmake)

if(XFLOW_BUNDLE_OPENCV)
  # Such a wheel must need none of the system's libraries.
  foreach(name HDF5 OPENEXR ZIP)
    option(XFLOW_WITH_${name} "" OFF)
  endforeach()
endif()
set(BUILD_SHARED_LIBS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_subdirectory(.. library EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN xflow ${sources})
xflow_configure_target(_core)
get_directory_property(version DIRECTORY .. DEFINITION XFLOW_VERSION)
target_compile_definitions(_core PRIVATE XFLOW_VERSION="${version}")
target_link_libraries(_core PRIVATE xflow::xflow)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # No symbol of a static library may meet its namesake in cv2, or in another C++ runtime.
  target_link_options(_core PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    $<$<BOOL:${XFLOW_BUNDLE_OPENCV}>:-static-libstdc++>)
endif()
install(TARGETS _core LIBRARY DESTINATION xflow)

file(GLOB nanobind_licence "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
install(FILES ${nanobind_licence} DESTINATION xflow/licenses RENAME nanobind-LICENSE)
