file(GLOB_RECURSE sources CONFIGURE_DEPENDS kernels/*.cc nmt/*.cc profiler/*.cc support/*.cc)
add_executable(unit-tests ${sources} fuzz/property_test.cc fuzz/targets.cc)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ${NMT_JOIN_SOURCES})
target_include_directories(unit-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
if(NMT_SANITIZE)
  target_link_libraries(unit-tests PRIVATE all-layers)
else()
  target_link_libraries(unit-tests PRIVATE nmt_api nmt_monitor nmt_prediction)
endif()
target_link_libraries(unit-tests PRIVATE GTest::gmock PkgConfig::hwy ZLIB::ZLIB)

target_compile_definitions(unit-tests PRIVATE $<$<BOOL:${NMT_HAS_NCCL}>:NMT_HAS_NCCL>)

# The tests check results and not speed, and they compile twice as fast so.
target_compile_options(unit-tests PRIVATE $<$<CONFIG:Release>:-O1>)

# Without NMT_FUZZ it is never built, but is there for the linter to read.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cc $<$<BOOL:${NMT_FUZZ}>:fuzz/targets.cc>)
target_include_directories(fuzzer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzzer PRIVATE nmt_monitor nmt_prediction -fsanitize=fuzzer)

function(add_unit_test name filter)
  add_test(NAME ${name} COMMAND unit-tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77 ENVIRONMENT "${ARGN}")
endfunction()

add_unit_test(unit "-Conformance*:Model/Gradient*:Gpu*")
if(NMT_SANITIZE)
  add_unit_test(gradients "Model/Gradient*_padded")  # half of them, since the sanitizers slow them so much
else()
  add_unit_test(gradients "Model/Gradient*")
endif()
add_unit_test(conformance "Conformance*")

# The same suite with Highway and oneDNN both held to each instruction set. One that the machine lacks is skipped.
# A BLAS chooses its own.
set(on_cpu "Conformance*cpu_*:ConformanceRun*-*_blas")
add_unit_test(conformance-baseline ${on_cpu} NMT_TEST_ISA=baseline ONEDNN_MAX_CPU_ISA=SSE41)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_unit_test(conformance-sse4 ${on_cpu} NMT_TEST_ISA=SSE4 ONEDNN_MAX_CPU_ISA=SSE41)
  add_unit_test(conformance-avx2 ${on_cpu} NMT_TEST_ISA=AVX2 ONEDNN_MAX_CPU_ISA=AVX2)
  add_unit_test(conformance-avx-vnni "Conformance*cpu_int8*" NMT_TEST_ISA=AVX2 ONEDNN_MAX_CPU_ISA=AVX2_VNNI)
  add_unit_test(conformance-avx512-vnni "Conformance*cpu_int8*" NMT_TEST_ISA=AVX3 ONEDNN_MAX_CPU_ISA=AVX512_CORE_VNNI)
  add_unit_test(conformance-avx512 ${on_cpu} NMT_TEST_ISA=AVX3 ONEDNN_MAX_CPU_ISA=AVX512_CORE)
endif()

# ThreadSanitizer cannot join the other two, so the profiler is built again for it.
if(NMT_SANITIZE)
  add_subdirectory(profiler)
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  leave_tests_out("The programs' tests need Python 3.10, which is not installed")
endif()

function(add_program_test topic)
  if(NOT Python3_FOUND)
    return()
  endif()
  add_test(NAME ${topic} COMMAND ${Python3_EXECUTABLE} -B -m unittest test_${topic}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/programs)
  set_tests_properties(${topic} PROPERTIES LABELS programs ENVIRONMENT "NMT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};${ARGN}")
  # These compare a profile with the clock, or have MPI's processes spin, so they run beside no other test.
  if(topic MATCHES "^(advice|bench|parallel|parallel_gpu|prediction|profiler)$")
    set_tests_properties(${topic} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

foreach(topic inputs lost_words paths memory survival stored_files train train_options short_runs presets subwords search int8 shortlist variants translate profiler profile_tool findings comparison profile_logs prediction advice model_definition sample project_files get_corpus bench preprocess documents finetuning guides opennmt features joiners encoders)
  add_program_test(${topic})
endforeach()
find_program(NMT_CHROMIUM NAMES chromium chromium-browser google-chrome)
if(NMT_CHROMIUM)
  add_program_test(report NMT_TEST_CHROMIUM=${NMT_CHROMIUM})
else()
  message(STATUS "The test of the report's layout needs Chromium, which is not installed: it is left out")
endif()
if(TARGET nmt_csv)
  set(has_csv 1)
else()
  leave_tests_out("The tests of CSV files need libcsv, which is not installed")
endif()
add_program_test(corpus_formats NMT_TEST_CSV=${has_csv})
if(NOT prometheus_FOUND)
  leave_tests_out("The metrics server's tests need prometheus-cpp, which is not installed")
endif()
add_program_test(monitoring NMT_TEST_PROMETHEUS=${prometheus_FOUND})
add_program_test(installation NMT_TEST_CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER})
if(MPI_FOUND AND MPIEXEC_EXECUTABLE)
  set(with_mpi NMT_TEST_MPIRUN=${MPIEXEC_EXECUTABLE})
  add_program_test(parallel ${with_mpi})
else()
  leave_tests_out("The tests of several processes need MPI and its mpiexec, which were not found")
endif()

if(NMT_HAS_CUDA)
  add_subdirectory(emulation)
endif()
