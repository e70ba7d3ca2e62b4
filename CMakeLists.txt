cmake_minimum_required(VERSION 3.22)
project(nmt VERSION 0.1.0 LANGUAGES CXX)

option(NMT_BUILD_TESTS "Build the tests if GoogleTest is installed" ON)
option(NMT_FUZZ "Build the libFuzzer program (see tools/fuzz)" OFF)
option(NMT_JOIN_SOURCES "Compile several files at a time, since most of the time goes into the libraries' headers" ON)
option(NMT_MPI "Train with several processes, if MPI is installed" ON)
option(NMT_WERROR "Treat compiler warnings as errors" OFF)
option(NMT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(NMT_SKIP_TARGETS "" CACHE STRING "Highway targets to leave out, which shortens the checks' builds")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # the static libraries also go into shared ones
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "Files compiled at a time")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME nmt)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # for libraries outside the system's folders, as under conda
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-fno-semantic-interposition>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${NMT_WERROR}>>:-Werror>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")  # GCC bug 105329: false alarms inside std::string
endif()
if(NMT_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(src/profiler)
add_subdirectory(src/kernels)
add_subdirectory(src/nmt)
include(cmake/Install.cmake)

if(NMT_BUILD_TESTS)
  find_package(benchmark CONFIG QUIET)
  if(benchmark_FOUND)
    add_subdirectory(benchmarks)
  endif()
  find_package(GTest CONFIG QUIET)
  if(TARGET GTest::gmock)
    enable_testing()
    add_subdirectory(tests)
  else()
    message(STATUS "GoogleTest and GoogleMock are not installed: the tests are left out")
  endif()
endif()
