# The OpenCL module. The driver compiles its kernels when they are first needed, so it carries them as one text.
set(kernel_sources ../portable.h ../dropout_hash.h ../gpu/arithmetic.h device/state.h device/views.cl device/reductions.cl
  device/rows.cl device/cells.cl device/attention.cl device/softmax.cl device/update.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_sources})
foreach(source IN LISTS kernel_sources)
  file(READ ${source} text)
  string(REGEX REPLACE "#(include|pragma once)[^\n]*" "" text "${text}")
  cmake_path(GET source FILENAME name)
  string(APPEND kernels "#line 1 \"${name}\"\n${text}")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/kernels/opencl/kernel_source.h
  CONTENT "#pragma once\nconstexpr const char* kKernelSource = R\"kernels(@kernels@)kernels\";\n" @ONLY)

add_library(nmt-opencl MODULE clblast_gemm.cc command_queue.cc device.cc opencl_backend.cc program.cc updater.cc)
set_target_properties(nmt-opencl PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ${NMT_JOIN_SOURCES})
target_link_libraries(nmt-opencl PRIVATE nmt_gpu nmt_opencl_api PkgConfig::clblast PkgConfig::xxhash)
target_link_options(nmt-opencl PRIVATE LINKER:--no-undefined)
