# The CUDA module. The tests build the same sources again, against an emulation.
set(sources cublas.cc padded_gemm.cc cuda_backend.cc downloader.cc gpu.cc shared_library.cc time_loops.cc weight_copies.cc
  device/attention.cu device/convert.cu device/gru.cu device/lstm.cu device/rows.cu device/softmax.cu device/top_k.cu
  device/update.cu)
if(NMT_HAS_CUDNN)
  list(APPEND sources cudnn_rnn.cc)
else()
  list(APPEND sources no_cudnn.cc)
endif()
if(NMT_HAS_NCCL)
  list(APPEND sources nccl_all_reduce.cc)
else()
  list(APPEND sources no_nccl.cc)
endif()

set(NMT_CUDA_SOURCES ${sources} CACHE INTERNAL "")
if(NMT_SANITIZE)
  return()  # the driver does not run under AddressSanitizer
endif()

add_library(nmt-cuda MODULE ${sources})
set_target_properties(nmt-cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CUDA_STANDARD 17
  CUDA_STANDARD_REQUIRED ON
  CUDA_RUNTIME_LIBRARY Static
  CUDA_ARCHITECTURES "${NMT_CUDA_ARCHITECTURES}"
  CUDA_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden)
target_link_libraries(nmt-cuda PRIVATE nmt_gpu CUDA::cublas ${CMAKE_DL_LIBS})
target_link_options(nmt-cuda PRIVATE LINKER:--no-undefined)

# cuDNN and NCCL load on demand, and are looked for where the build found them too.
function(load_on_demand name soname)
  cmake_path(GET ${name}_LIBRARY PARENT_PATH folder)
  target_include_directories(nmt-cuda SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_compile_definitions(nmt-cuda PRIVATE NMT_${name}_LIBRARY="${soname}")
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_property(TARGET nmt-cuda APPEND PROPERTY BUILD_RPATH ${folder})
    set_property(TARGET nmt-cuda APPEND PROPERTY INSTALL_RPATH ${folder})
  endif()
endfunction()
if(NMT_HAS_CUDNN)
  load_on_demand(CUDNN libcudnn.so.9)
endif()
if(NMT_HAS_NCCL)
  load_on_demand(NCCL libnccl.so.2)
endif()

# Registers that spill, or arrays that fall into local memory, are warnings.
target_compile_options(nmt-cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;-lineinfo;-Xptxas=-warn-spills,-warn-lmem-usage>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${NMT_WERROR}>>:-Werror=all-warnings>")
