# Looks for OpenCL and CLBlast, and sets NMT_HAS_OPENCL. Neither is required, unless NMT_OPENCL is ON.

set(NMT_OPENCL AUTO CACHE STRING "Build the OpenCL module: AUTO, ON or OFF")
set(NMT_HAS_OPENCL OFF)
if(NOT NMT_OPENCL)
  return()
endif()

find_package(OpenCL QUIET)
find_path(OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
pkg_check_modules(clblast QUIET IMPORTED_TARGET clblast>=1.5)
if(NOT (OpenCL_FOUND AND OPENCL_HPP_DIR AND clblast_FOUND))
  set(missing "it needs OpenCL's loader and C++ header, and CLBlast. Run tools/setup opencl")
  if(NOT NMT_OPENCL STREQUAL "AUTO")
    message(FATAL_ERROR "The OpenCL module cannot be built: ${missing}")
  endif()
  message(STATUS "The OpenCL module is left out: ${missing}")
  return()
endif()

set(NMT_HAS_OPENCL ON)
add_library(nmt_opencl_api INTERFACE IMPORTED)
target_link_libraries(nmt_opencl_api INTERFACE OpenCL::OpenCL)
target_include_directories(nmt_opencl_api INTERFACE ${OPENCL_HPP_DIR})
target_compile_definitions(nmt_opencl_api INTERFACE
  CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
