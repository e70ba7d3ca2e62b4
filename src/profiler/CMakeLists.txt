add_library(nmt_profiler STATIC profiler.cc tree.cc)
add_library(nmt::profiler ALIAS nmt_profiler)
set_target_properties(nmt_profiler PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nmt_profiler PUBLIC ${PROJECT_SOURCE_DIR}/src)
