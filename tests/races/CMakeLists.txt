# The tests that ThreadSanitizer runs. None of them starts a team of OpenMP, in whose runtime it would see false races.
add_executable(race-tests ../kernels/thread_team_test.cc ../nmt/serve/batch_queue_test.cc ../nmt/translate/lanes_test.cc
  ../profiler/profiler_test.cc)
target_include_directories(race-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(race-tests PRIVATE all-layers GTest::gmock GTest::gtest_main)

# Here the unit of all layers keeps only those that a translation needs, which halves its time.
function(find_used_layers layer)
  get_target_property(used nmt_${layer} LINK_LIBRARIES)
  list(FILTER used INCLUDE REGEX "^nmt_")
  list(TRANSFORM used REPLACE "^nmt_" "")
  list(APPEND layers ${layer})
  foreach(name IN LISTS used)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/nmt/${name} AND NOT name IN_LIST layers)
      find_used_layers(${name})
    endif()
  endforeach()
  set(layers ${layers} PARENT_SCOPE)
endfunction()
find_used_layers(translate)
list(JOIN layers "|" layers)
get_target_property(sources all-layers SOURCES)
list(FILTER sources INCLUDE REGEX "(^|/)(${layers})/[^/]+$")
set_target_properties(all-layers PROPERTIES SOURCES "${sources}")

# Older sanitizers fail under the wide address randomisation of newer kernels, so turn it off where that is allowed.
function(add_race_test name)
  add_test(NAME ${name} COMMAND sh -c "setarch -R true 2>/dev/null && exec setarch -R \"$@\" || exec \"$@\"" sh
    $<TARGET_FILE:race-tests> --gtest_brief=1 ${ARGN})
endfunction()
# ThreadSanitizer does not let a forked child start threads.
add_race_test(races --gtest_filter=-Forked*:Lanes.*)
# A thread that starts late loses its lane to the caller, which hides a race, so the search is repeated.
add_race_test(races-in-lanes --gtest_filter=Lanes.* --gtest_repeat=20)
