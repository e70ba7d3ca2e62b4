add_library(nmt_profiler STATIC profiler.cc tree.cc)
add_library(nmt::profiler ALIAS nmt_profiler)
target_include_directories(nmt_profiler PUBLIC ${PROJECT_SOURCE_DIR}/src)
