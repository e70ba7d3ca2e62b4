# The CUDA module's own sources, compiled for the CPU against an emulated GPU. None of this is ever installed.

set(cuda_folder ${PROJECT_SOURCE_DIR}/src/kernels/cuda)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(emulation STATIC cublas.cc fiber.cc machine.cc memory.cc runtime.cc threads.cc)
target_compile_options(emulation PUBLIC -Wno-unknown-pragmas)  # for #pragma unroll
target_include_directories(emulation PUBLIC include ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(emulation SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
if(NMT_HAS_CUDNN)
  target_sources(emulation PRIVATE cudnn.cc)
  target_include_directories(emulation SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR})
endif()
if(NMT_HAS_NCCL)
  target_sources(emulation PRIVATE nccl.cc)
  target_include_directories(emulation SYSTEM PUBLIC ${NCCL_INCLUDE_DIR})
endif()
# Fibers jump between stacks, which a hardware shadow stack would take for an attack.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(fiber.cc PROPERTIES COMPILE_OPTIONS -fcf-protection=none)
endif()

# Each .cu file is included from a .cc one, which a C++ compiler takes as it is.
set(emulated_sources)
foreach(source IN LISTS NMT_CUDA_SOURCES)
  if(source MATCHES "\\.cu$")
    file(CONFIGURE OUTPUT ${source}.cc CONTENT "#include \"kernels/cuda/${source}\"\n")
    list(APPEND emulated_sources ${CMAKE_CURRENT_BINARY_DIR}/${source}.cc)
  else()
    list(APPEND emulated_sources ${cuda_folder}/${source})
  endif()
endforeach()
add_library(emulated-backend STATIC ${emulated_sources})
target_link_libraries(emulated-backend PUBLIC emulation nmt_gpu ${CMAKE_DL_LIBS})

# A module holds the stand-ins for cuDNN and NCCL, and so finds them by loading its own name.
set(own_name libemulated-gpu.so)
target_compile_definitions(emulated-backend PUBLIC NMT_CUDNN_LIBRARY="${own_name}" NMT_NCCL_LIBRARY="${own_name}")

# The linker takes from the library only what `source` does not define.
function(add_emulated_module name source soname)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE emulated-backend)
  target_link_options(${name} PRIVATE
    LINKER:--undefined=nmt_device_module,--undefined=cudnnCreate,--undefined=ncclGetUniqueId,-soname=${soname})
endfunction()

file(CONFIGURE OUTPUT nothing.cc CONTENT "// The module is the library as it is.\n")
add_emulated_module(nmt-cuda-emulated ${CMAKE_CURRENT_BINARY_DIR}/nothing.cc ${own_name})
add_emulated_module(nmt-cuda-without-libraries ${CMAKE_CURRENT_BINARY_DIR}/nothing.cc libanother-name.so)
set(emulated NMT_CUDA_MODULE=$<TARGET_FILE:nmt-cuda-emulated>)
set(on_gpu NMT_TEST_GPU=1)
if(NMT_HAS_CUDNN)
  set(on_gpu NMT_TEST_GPU=cudnn)
endif()

add_executable(emulation-tests emulation_test.cc)
target_link_libraries(emulation-tests PRIVATE emulation GTest::gtest_main)
add_test(NAME emulation COMMAND emulation-tests --gtest_brief=1)
set_tests_properties(emulation PROPERTIES LABELS unit)
# The sanitizers make it four times as slow. These two cases between them reach every kernel and library call.
set(cases "*/cuda_*")
if(NMT_SANITIZE)
  set(cases "Conformance*/cuda_bf16:Conformance/WholeNetwork*/cuda_fp32_cudnn")
endif()
# GCC 12's leak check guesses the size of a loaded module's thread-local block, and crashes when it guesses wrong.
# Without the guess it still finds that block, as an ordinary allocation.
add_unit_test(conformance-emulated-gpu "${cases}:Gpu.*" ${emulated} ${on_gpu} NMT_TEST_SMALL=1
  NMT_EMULATED_DEVICES=2 ASAN_OPTIONS=intercept_tls_get_addr=0)
if(NMT_HAS_NCCL AND with_mpi)
  add_program_test(parallel_gpu ${emulated} ${with_mpi})
endif()
add_program_test(emulated_gpu ${emulated} ${on_gpu} NMT_EMULATED_MODULES=${CMAKE_CURRENT_BINARY_DIR}
  NMT_REAL_CUDA_MODULE=$<$<TARGET_EXISTS:nmt-cuda>:${PROJECT_BINARY_DIR}/lib/libnmt-cuda.so>)
add_dependencies(unit-tests nmt-cuda-emulated emulation-tests)
if(NMT_SANITIZE)
  return()
endif()
add_program_test(gpu_check ${emulated} ${on_gpu} NMT_EMULATED_MODULES=${CMAKE_CURRENT_BINARY_DIR})
if(TEST gpu_check)
  set_tests_properties(gpu_check PROPERTIES COST 200)  # This test is the longest, so it starts first.
endif()

# A mutant is the module with one planted fault. Its test passes only if the conformance suite fails.
function(add_mutant name source right wrong filter)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cuda_folder}/${source})
  file(READ ${cuda_folder}/${source} original)
  string(REPLACE "${right}" "${wrong}" mutated "${original}")
  if(mutated STREQUAL original)
    message(FATAL_ERROR "The mutant ${name} needs '${right}' in ${source}")
  endif()
  file(CONFIGURE OUTPUT mutants/${name}.cc CONTENT "@mutated@" @ONLY)
  add_emulated_module(mutant-${name} ${CMAKE_CURRENT_BINARY_DIR}/mutants/${name}.cc ${own_name})
  set_target_properties(mutant-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_unit_test(catches-${name} "Conformance/${filter}" NMT_CUDA_MODULE=$<TARGET_FILE:mutant-${name}> ${on_gpu})
  set_tests_properties(catches-${name} PROPERTIES PASS_REGULAR_EXPRESSION "but expected|could not multiply")
endfunction()

add_mutant(swapped-leading-dimension cublas.cc
  "a_pitch = static_cast<int>(a.pitch)" "a_pitch = static_cast<int>(b.pitch)" "Gemm.*/cuda_fp32")
add_mutant(missing-barrier device/attention.cu
  "__syncthreads();  // the scores are complete" "" "Layers.Attention/cuda_fp32")
add_mutant(wrong-gate-order device/lstm.cu
  "g(part(all, 2)), o(part(all, 3))" "g(part(all, 3)), o(part(all, 2))" "Layers.LstmCell/cuda_fp32")
if(NMT_HAS_CUDNN)
  add_mutant(wrong-cudnn-gate-order cudnn_rnn.cc
    "(recurrent ? gates_ : 0) + gate" "(recurrent ? gates_ : 0) + (gate < 2 ? 1 - gate : gate)" "WholeNetwork.Gradients*/cuda_fp32_cudnn")
endif()
