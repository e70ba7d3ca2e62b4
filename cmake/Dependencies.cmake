# Distribution packages only. tools/setup installs them on Debian and Ubuntu.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy>=1.0.0)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sentencepiece REQUIRED IMPORTED_TARGET sentencepiece)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

pkg_check_modules(prometheus_core IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(microhttpd IMPORTED_TARGET libmicrohttpd>=0.9.75)
if(microhttpd_FOUND AND prometheus_core_FOUND)
  set(NMT_HAS_SERVER ON)
elseif(SKBUILD)
  message(FATAL_ERROR "The Python package brings nmt-serve, which needs libmicrohttpd and prometheus-cpp. Run tools/setup")
else()
  message(STATUS "nmt-serve and -metrics_port are left out: they need libmicrohttpd and prometheus-cpp")
endif()

if(NMT_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(nanobind CONFIG REQUIRED)
endif()

if(NMT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()

# libcsv has neither a CMake package nor a pkg-config file. It is optional, since conda-forge lacks it.
find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE_DIR csv.h)
if(CSV_LIBRARY AND CSV_INCLUDE_DIR)
  add_library(nmt_csv INTERFACE IMPORTED)
  target_include_directories(nmt_csv INTERFACE ${CSV_INCLUDE_DIR})
  target_link_libraries(nmt_csv INTERFACE ${CSV_LIBRARY})
endif()

# conda-forge lacks Gumbo too.
pkg_check_modules(gumbo IMPORTED_TARGET gumbo)

# Debian's CMake package for oneDNN asks for OpenCL, which the CPU engine does not need.
find_library(DNNL_LIBRARY dnnl REQUIRED)
# The library's own headers, where conda has one version and the system another.
cmake_path(GET DNNL_LIBRARY PARENT_PATH dnnl_folder)
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp HINTS ${dnnl_folder}/../include REQUIRED)
add_library(nmt_dnnl INTERFACE IMPORTED)
target_include_directories(nmt_dnnl INTERFACE ${DNNL_INCLUDE_DIR})
target_link_libraries(nmt_dnnl INTERFACE ${DNNL_LIBRARY})
