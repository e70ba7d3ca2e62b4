# The OpenCL module on a real driver, PoCL, and under the simulator Oclgrind.

find_file(NMT_POCL pocl.icd PATHS /etc/OpenCL/vendors $ENV{CONDA_PREFIX}/etc/OpenCL/vendors NO_DEFAULT_PATH)
find_program(NMT_OCLGRIND oclgrind)
if(NOT NMT_POCL OR NOT NMT_OCLGRIND)
  leave_tests_out("The OpenCL tests need PoCL and Oclgrind, which are not installed")
  return()
endif()

# The tests see only PoCL, whatever else is installed, and share their compiled kernels.
set(on_pocl OCL_ICD_VENDORS=${NMT_POCL} XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_library(opencl-spy MODULE spy.cc)
target_link_libraries(opencl-spy PRIVATE nmt_opencl_api ${CMAKE_DL_LIBS})
target_link_options(opencl-spy PRIVATE LINKER:--no-as-needed)
add_dependencies(unit-tests nmt-opencl)
set(spied LD_PRELOAD=$<TARGET_FILE:opencl-spy>)

add_unit_test(conformance-opencl "*/opencl:*Generator*/opencl_small_budget:Gpu.*" ${on_pocl} NMT_TEST_OPENCL=1 NMT_TEST_SMALL=1
  ${spied} NMT_SPY_POISON=1)
add_unit_test(opencl-small-device "Gpu.LargeGemms*" ${on_pocl} NMT_TEST_OPENCL=1 POCL_MAX_WORK_GROUP_SIZE=64
  ${spied} NMT_SPY_LARGEST_BUFFER=8000000)
add_program_test(opencl ${on_pocl} ${with_mpi} NMT_TEST_SPY=$<TARGET_FILE:opencl-spy> NMT_TEST_OCLGRIND=${NMT_OCLGRIND})
if(TEST opencl)
  set_tests_properties(opencl PROPERTIES COST 200)  # This test is among the longest, so it starts first.
endif()
