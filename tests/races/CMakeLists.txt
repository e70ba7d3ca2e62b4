set_property(DIRECTORY PROPERTY COMPILE_OPTIONS -fsanitize=thread)
set_property(DIRECTORY PROPERTY LINK_OPTIONS -fsanitize=thread)
file(GLOB library ${PROJECT_SOURCE_DIR}/src/profiler/*.cc)
add_executable(race-tests ../profiler/profiler_test.cc ../nmt/serve/batch_queue_test.cc ${library})
target_include_directories(race-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(race-tests PRIVATE GTest::gtest_main)
add_dependencies(unit-tests race-tests)

# Older sanitizers fail under the wide address randomisation of newer kernels, so turn it off where that is allowed.
add_test(NAME races
  COMMAND sh -c "setarch -R true 2>/dev/null && exec setarch -R \"$0\" || exec \"$0\"" $<TARGET_FILE:race-tests>)
set_tests_properties(races PROPERTIES LABELS unit)
