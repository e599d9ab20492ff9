cmake_minimum_required(VERSION 4.4)
project(kbench VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Checks whether a GPU kernel is right, and times how fast it really is")

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "kbench needs GCC 13 or later, but ${CMAKE_CXX_COMPILER} is "
          "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Remove ${PROJECT_BINARY_DIR}, "
          "and build again with the compiler named, as in CXX=g++-16.")
endif()

option(KBENCH_CUDA "Use the CUDA Toolkit if it is found" ON)
option(KBENCH_SANITIZE "Build the host code and the tests with ASan and UBSan" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED)
find_path(BOOST_FOLDER boost/version.hpp REQUIRED)

# The build tree has the layout of an installation: bin/, lib/kbench/ and share/kbench/.
set(KBENCH_LIB "${PROJECT_BINARY_DIR}/lib/kbench")
set(KBENCH_SHARE "${PROJECT_BINARY_DIR}/share/kbench")

set(KBENCH_PRECOMPILED_HEADERS <algorithm> <chrono> <deque> <filesystem> <fstream> <functional>
    <future> <map> <random> <ranges> <set> <span> <thread> <variant> <fmt/format.h>
    <nlohmann/json.hpp> <boost/range/algorithm_ext/push_back.hpp>)

include(cmake/Toolchain.cmake)
add_subdirectory(src)
include(cmake/Data.cmake)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
