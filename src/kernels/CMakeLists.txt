# Highway has each of these include itself once per instruction set, so they cannot join a unity build.
set(simd attention.cc elementwise.cc lstm.cc optimizer.cc packing.cc softmax.cc)
list(TRANSFORM simd PREPEND cpu/simd/)
set_source_files_properties(${simd} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(nmt_kernels STATIC
  host_memory.cc
  sequence_layout.cc
  workspace.cc
  reference/reference_backend.cc
  cpu/cpu_backend.cc
  cpu/products.cc
  cpu/thread_team.cc
  cpu/tile_multiplier.cc
  cpu/tile_packing.cc
  cpu/tiled_generator.cc
  ${simd})
add_library(nmt::kernels ALIAS nmt_kernels)
target_link_libraries(nmt_kernels
  PUBLIC nmt::profiler
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX PkgConfig::hwy nmt_dnnl)
target_compile_definitions(nmt_kernels PRIVATE EIGEN_DONT_PARALLELIZE)

# The kernels need a vector length that is known when compiling, and gain nothing from SSSE3.
target_compile_definitions(nmt_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
