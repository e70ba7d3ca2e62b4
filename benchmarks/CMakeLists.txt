add_executable(scope-cost scope_cost.cc)
target_link_libraries(scope-cost PRIVATE nmt::profiler benchmark::benchmark benchmark::benchmark_main)
