# SPDX-License-Identifier: Apache-2.0
# A user's project. It is C++11, which is all that the public headers may ask for.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)

if(XFLOW_URL)
  include(FetchContent)
  FetchContent_Declare(xflow GIT_REPOSITORY "${XFLOW_URL}" GIT_TAG "${XFLOW_COMMIT}")
  FetchContent_MakeAvailable(xflow)
else()
  find_package(xflow 1.0 REQUIRED)
  # Compilers keep quiet about newer language features in system headers.
  set_target_properties(xflow::xflow PROPERTIES IMPORTED_NO_SYSTEM ON)
endif()

add_executable(consumer consumer.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -pedantic-errors)
target_link_libraries(consumer PRIVATE xflow::xflow)
