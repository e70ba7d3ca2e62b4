file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER sources EXCLUDE REGEX "_main\\.cc$|^nmt\\.cc$")
set(training_folders "^(train|parallel|monitor)/")
set(training_sources ${sources})
list(FILTER training_sources INCLUDE REGEX ${training_folders})
list(FILTER sources EXCLUDE REGEX ${training_folders})

add_library(nmt_core STATIC ${sources})
target_link_libraries(nmt_core
  PUBLIC nmt::kernels fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::sentencepiece PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::yaml ZLIB::ZLIB)

# Apart, so that only nmt-train needs MPI and prometheus-cpp. Each has a stand-in that says it is missing.
add_library(nmt_training STATIC)
target_link_libraries(nmt_training PUBLIC nmt_core)
function(use_if_found library with without)
  if(TARGET ${library})
    target_link_libraries(nmt_training PRIVATE ${library})
    list(REMOVE_ITEM training_sources ${without})
  else()
    list(REMOVE_ITEM training_sources ${with})
  endif()
  set(training_sources ${training_sources} PARENT_SCOPE)
endfunction()
use_if_found(MPI::MPI_CXX parallel/mpi_ranks.cc parallel/no_mpi.cc)
use_if_found(PkgConfig::prometheus monitor/prometheus_server.cc monitor/no_prometheus.cc)
target_sources(nmt_training PRIVATE ${training_sources})
set_target_properties(nmt_core nmt_training PROPERTIES UNITY_BUILD ${NMT_JOIN_SOURCES})

# What other projects link. It shows nothing but nmt.h.
add_library(nmt_nmt SHARED nmt.cc)
add_library(nmt::nmt ALIAS nmt_nmt)
set_target_properties(nmt_nmt PROPERTIES OUTPUT_NAME nmt EXPORT_NAME nmt VERSION ${PROJECT_VERSION} SOVERSION 0
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(nmt_nmt INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include>)
target_compile_features(nmt_nmt INTERFACE cxx_std_17)
target_link_libraries(nmt_nmt PRIVATE nmt_core)
target_link_options(nmt_nmt PRIVATE LINKER:--exclude-libs,ALL)

set_source_files_properties(system.cc PROPERTIES COMPILE_DEFINITIONS NMT_VERSION="${PROJECT_VERSION}")

# The report's page and its script are compiled in as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profile/report.html profile/report.js)
file(READ profile/report.js report_script)
file(READ profile/report.html report_page)
string(CONFIGURE "${report_page}" report_page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/nmt/profile/report_page.h @ONLY
  CONTENT "#pragma once\nconstexpr const char* kReportPage = R\"page(@report_page@)page\";\n")

add_custom_target(programs DEPENDS nmt_nmt)
foreach(program train translate preprocess profile export bench)
  add_executable(nmt-${program} cli/${program}_main.cc)
  target_link_libraries(nmt-${program} PRIVATE nmt_core)
  add_dependencies(programs nmt-${program})
  install(TARGETS nmt-${program} DESTINATION bin)
endforeach()
target_link_libraries(nmt-train PRIVATE nmt_training)
