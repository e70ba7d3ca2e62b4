# The linter and the sanitizers' build take all layers as one unit, so that they read the libraries' headers only once.
add_library(all-layers OBJECT EXCLUDE_FROM_ALL)
set_target_properties(all-layers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(all-layers PUBLIC nmt_kernels)

# Each folder is a layer: a static library that may use only the layers above it in this file. tools/check-layers reads
# the calls of add_layer below, and holds every #include to them.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES;WITHOUT")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cc)
  list(REMOVE_ITEM sources ${layer_WITHOUT})
  add_library(nmt_${name} STATIC ${sources})
  set_target_properties(nmt_${name} PROPERTIES UNITY_BUILD ${NMT_JOIN_SOURCES})
  foreach(used IN LISTS layer_USES)
    if(NOT TARGET nmt_${used})
      message(FATAL_ERROR "The layer ${name} uses ${used}, which does not come before it")
    endif()
    target_link_libraries(nmt_${name} PUBLIC nmt_${used})
  endforeach()
  target_link_libraries(nmt_${name} PRIVATE ${layer_LIBRARIES})
  target_sources(all-layers PRIVATE ${sources})
  target_link_libraries(all-layers PRIVATE ${layer_LIBRARIES})
endfunction()

# libcsv, MPI and prometheus-cpp are optional. Each has a stand-in that says it is missing.
macro(use_if_found variable library with without)
  if(TARGET ${library})
    set(${variable} LIBRARIES ${library} WITHOUT ${without})
  else()
    set(${variable} WITHOUT ${with})
  endif()
endmacro()
use_if_found(csv nmt_csv data/csv_file.cc data/no_csv.cc)
use_if_found(mpi MPI::MPI_CXX parallel/mpi_ranks.cc parallel/no_mpi.cc)
use_if_found(prometheus PkgConfig::prometheus monitor/prometheus_server.cc monitor/no_prometheus.cc)

add_layer(base USES kernels LIBRARIES LibArchive::LibArchive)
add_layer(text USES base
  LIBRARIES Iconv::Iconv LibArchive::LibArchive PkgConfig::icu PkgConfig::re2 PkgConfig::sentencepiece
    PkgConfig::utf8proc ZLIB::ZLIB)
add_layer(options USES text LIBRARIES PkgConfig::yaml)
add_layer(data USES text LIBRARIES EXPAT::EXPAT PkgConfig::utf8proc PkgConfig::xxhash ${csv})
add_layer(model USES data)
add_layer(checkpoint USES model LIBRARIES PkgConfig::xxhash)
add_layer(optimizer USES checkpoint)
add_layer(device USES base LIBRARIES OpenMP::OpenMP_CXX)
add_layer(profile USES model LIBRARIES PkgConfig::utf8proc)
add_layer(analysis USES profile LIBRARIES PkgConfig::utf8proc)
add_layer(prediction USES analysis optimizer)
add_layer(translate USES checkpoint device LIBRARIES PkgConfig::utf8proc)
add_layer(parallel USES model device ${mpi})
add_layer(train USES options optimizer analysis translate parallel)
add_layer(monitor USES train ${prometheus})
add_layer(api USES device translate)
add_layer(programs USES options device)

foreach(target nmt_base all-layers)
  target_link_libraries(${target} PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_definitions(${target} PRIVATE NMT_VERSION="${PROJECT_VERSION}")
endforeach()

# The report's page and its scripts are compiled in as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS analysis/report.html analysis/report.js
  analysis/report_charts.js)
file(READ analysis/report_charts.js report_charts)
file(READ analysis/report.js report_script)
file(READ analysis/report.html report_page)
string(CONFIGURE "${report_page}" report_page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/nmt/analysis/report_page.h @ONLY
  CONTENT "#pragma once\nconstexpr const char* kReportPage = R\"page(@report_page@)page\";\n")

# Other projects link the api layer as this shared library, which shows nothing but nmt.h.
set_target_properties(nmt_api PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_library(nmt_nmt SHARED $<TARGET_OBJECTS:nmt_api>)
add_library(nmt::nmt ALIAS nmt_nmt)
set_target_properties(nmt_nmt PROPERTIES OUTPUT_NAME nmt EXPORT_NAME nmt VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(nmt_nmt INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include>)
target_compile_features(nmt_nmt INTERFACE cxx_std_17)
target_link_libraries(nmt_nmt PRIVATE nmt_api)
target_link_options(nmt_nmt PRIVATE LINKER:--exclude-libs,ALL)

# A program is a folder in programs/. Each links only the layers that it names, so only nmt-train needs MPI.
add_custom_target(programs DEPENDS nmt_nmt)
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" USES)
  file(GLOB sources CONFIGURE_DEPENDS programs/${name}/*.cc)
  add_executable(nmt-${name} ${sources})
  set_target_properties(nmt-${name} PROPERTIES UNITY_BUILD ${NMT_JOIN_SOURCES})
  list(TRANSFORM program_USES PREPEND nmt_)
  target_link_libraries(nmt-${name} PRIVATE ${program_USES})
  add_dependencies(programs nmt-${name})
  install(TARGETS nmt-${name} DESTINATION bin)
endfunction()

add_program(train USES programs monitor)
add_program(translate USES programs analysis translate)
add_program(preprocess USES programs data)
add_program(profile USES programs prediction)
add_program(export USES programs translate)
add_program(bench USES programs analysis)
