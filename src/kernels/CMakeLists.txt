# What both the programs and the modules link.
add_library(nmt_kernels_interface STATIC backend.cc host_memory.cc sequence_layout.cc workspace.cc)
target_link_libraries(nmt_kernels_interface PUBLIC nmt::profiler)

# They share C++ types, so each carries a hash of those headers, and a module from another build is refused.
set(shared_headers backend.h gpu/module.h all_reduce.h rnn_pass.h matrix.h operations.h sequence_layout.h weight.h
  ../profiler/clock.h ../profiler/profiler.h ../profiler/thread_tree.h ../profiler/trace.h ../profiler/tree.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
foreach(header IN LISTS shared_headers)
  file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/${header} hash)
  string(SHA1 interface_hash "${interface_hash}${hash}")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/kernels/interface_hash.h
  CONTENT "#pragma once\n#define NMT_INTERFACE_HASH \"${interface_hash}\"\n")
target_include_directories(nmt_kernels_interface PUBLIC ${PROJECT_BINARY_DIR}/generated)

# What the modules have in common on the host.
add_library(nmt_gpu STATIC EXCLUDE_FROM_ALL gpu/event_clock.cc gpu/queue.cc gpu/queued_backend.cc gpu/uploader.cc)
set_target_properties(nmt_gpu PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ${NMT_JOIN_SOURCES})
target_link_libraries(nmt_gpu PUBLIC nmt_kernels_interface)

if(NMT_HAS_CUDA)
  add_subdirectory(cuda)
endif()
if(NMT_HAS_OPENCL)
  add_subdirectory(opencl)
endif()

# Highway has each of these include itself once per instruction set, so they cannot join a unity build.
set(simd attention.cc gemm.cc elementwise.cc gru.cc int8_gemm.cc lstm.cc optimizer.cc packing.cc peak.cc quantize.cc
  softmax.cc sparse.cc)
list(TRANSFORM simd PREPEND cpu/simd/)
set_source_files_properties(${simd} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A fused multiply-add would round some values to other integers than the reference does. Fused for some
# heights of a tile and not for others, it would make a row's result depend on its batch.
set_source_files_properties(cpu/simd/int8_gemm.cc cpu/simd/quantize.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

add_library(nmt_kernels STATIC
  device_limits.cc
  install_prefix.cc
  cuda/cuda_planner.cc
  gpu/loader.cc
  opencl/opencl_planner.cc
  reference/reference_backend.cc
  cpu/blas.cc
  cpu/cpu_backend.cc
  cpu/cpu_planner.cc
  cpu/int8_packing.cc
  cpu/panels.cc
  cpu/peak_flops.cc
  cpu/precision_choice.cc
  cpu/processor.cc
  cpu/sparse_products.cc
  cpu/tiled_gemm.cc
  cpu/thread_pool.cc
  cpu/thread_team.cc
  cpu/tile_kernel.cc
  cpu/tile_packing.cc
  cpu/tiled_generator.cc
  ${simd})
add_library(nmt::kernels ALIAS nmt_kernels)
target_link_libraries(nmt_kernels
  PUBLIC nmt_kernels_interface
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX PkgConfig::hwy nmt_dnnl ${CMAKE_DL_LIBS})
target_compile_definitions(nmt_kernels PRIVATE EIGEN_DONT_PARALLELIZE NMT_HIGHWAY_VERSION="${hwy_VERSION}"
  NMT_EIGEN_VERSION="${Eigen3_VERSION}")

if(NMT_SANITIZE)
  # The rest of that build is at -Og, at which the tests would spend minutes in the kernels.
  target_compile_options(nmt_kernels PRIVATE -O1)
  # The loop that measures the peak has only registers to check, and instrumented it takes seconds.
  set_source_files_properties(cpu/simd/peak.cc PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
endif()

function(add_eigen_gemm isa)
  add_library(nmt_eigen_${isa} OBJECT cpu/eigen_gemm.cc)
  target_link_libraries(nmt_eigen_${isa} PRIVATE Eigen3::Eigen nmt::profiler)
  target_compile_definitions(nmt_eigen_${isa} PRIVATE Eigen=Eigen_${isa} NMT_EIGEN_FUNCTION=eigen_${isa})
  target_compile_options(nmt_eigen_${isa} PRIVATE ${ARGN})
  target_sources(nmt_kernels PRIVATE $<TARGET_OBJECTS:nmt_eigen_${isa}>)
endfunction()
add_eigen_gemm(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT NMT_SANITIZE AND NOT NMT_SANITIZE_THREADS)
  # Always optimised, so that no inline function of the standard library is emitted with these instructions.
  add_eigen_gemm(avx2 -O2 -mavx2 -mfma)
  add_eigen_gemm(avx512 -O2 -mavx512f -mavx512dq -mfma -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  set_target_properties(nmt_eigen_avx2 nmt_eigen_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(nmt_kernels PRIVATE NMT_WIDE_EIGEN)
endif()

# The kernels need a vector length that is known when compiling, and gain nothing from SSSE3.
set(unused_targets HWY_SSSE3 HWY_SVE HWY_SVE2 HWY_SVE_256 HWY_SVE2_128 HWY_RVV ${NMT_SKIP_TARGETS})
list(JOIN unused_targets "|" unused_targets)
target_compile_definitions(nmt_kernels PUBLIC "HWY_DISABLED_TARGETS=(${unused_targets})")
