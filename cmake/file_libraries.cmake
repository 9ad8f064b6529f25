# SPDX-License-Identifier: Apache-2.0
# The optional libraries behind three file formats.

option(XFLOW_WITH_HDF5 "Read and write .flo5, and let xflow denseflow write .h5, if HDF5 is found" ON)
option(XFLOW_WITH_OPENEXR "Read and write .exr, if OpenEXR is found" ON)
option(XFLOW_WITH_ZIP "Read .npz, if libzip is found" ON)

# Sets XFLOW_<NAME>_FOUND, and the like of pkg_check_modules(), if XFLOW_WITH_<NAME> is on.
macro(xflow_find_package name)
  set(XFLOW_${name}_FOUND OFF)
  # A cross build would find this machine's libraries, unless pkg-config has been set up for it.
  if(XFLOW_WITH_${name} AND (NOT CMAKE_CROSSCOMPILING OR DEFINED ENV{PKG_CONFIG_LIBDIR}))
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      unset(XFLOW_${name}_FOUND)
      pkg_check_modules(XFLOW_${name} QUIET IMPORTED_TARGET ${ARGN})
    endif()
  endif()
endmacro()

xflow_find_package(OPENEXR OpenEXR>=3.1)
xflow_find_package(ZIP libzip>=1.0)

# FindHDF5 needs the C language enabled.
set(XFLOW_HDF5_FOUND OFF)
if(XFLOW_WITH_HDF5)
  find_path(XFLOW_HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
  find_library(XFLOW_HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR)
  if(XFLOW_HDF5_INCLUDE_DIR AND XFLOW_HDF5_LIBRARY)
    set(XFLOW_HDF5_FOUND ON)
    set(XFLOW_HDF5_INCLUDE_DIRS "${XFLOW_HDF5_INCLUDE_DIR}")
    set(XFLOW_HDF5_LINK_LIBRARIES "${XFLOW_HDF5_LIBRARY}")
  endif()
endif()

set(XFLOW_FILE_LIBRARIES)
foreach(name HDF5 OPENEXR ZIP)
  if(XFLOW_${name}_FOUND)
    list(APPEND XFLOW_FILE_LIBRARIES ${XFLOW_${name}_LINK_LIBRARIES})
  elseif(XFLOW_WITH_${name})
    message(NOTICE "The library of XFLOW_WITH_${name} was not found, so xflow will refuse the files that need it")
  endif()
endforeach()

# Gives these sources of the target the named libraries, if they were found, and defines XFLOW_HAVE_<NAME>.
function(xflow_use_file_libraries target sources)
  foreach(name IN LISTS ARGN)
    if(XFLOW_${name}_FOUND)
      target_include_directories(${target} SYSTEM PRIVATE ${XFLOW_${name}_INCLUDE_DIRS})
      target_link_libraries(${target} PRIVATE ${XFLOW_${name}_LINK_LIBRARIES})
      set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_DEFINITIONS XFLOW_HAVE_${name})
    endif()
  endforeach()
endfunction()

function(xflow_link_file_formats target)
  file(GLOB sources "${XFLOW_ROOT}/src/io/*.cpp")
  xflow_use_file_libraries(${target} "${sources}" HDF5 OPENEXR ZIP)
endfunction()
