file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_main\\.cc$")
add_library(nmt_nmt STATIC ${sources})
add_library(nmt::nmt ALIAS nmt_nmt)
set_target_properties(nmt_nmt PROPERTIES OUTPUT_NAME nmt UNITY_BUILD ${NMT_JOIN_SOURCES})
target_link_libraries(nmt_nmt
  PUBLIC nmt::kernels fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::sentencepiece PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::yaml ZLIB::ZLIB)
set_source_files_properties(system.cc PROPERTIES COMPILE_DEFINITIONS NMT_VERSION="${PROJECT_VERSION}")

# The report's page and its script are compiled in as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profile/report.html profile/report.js)
file(READ profile/report.js report_script)
file(READ profile/report.html report_page)
string(CONFIGURE "${report_page}" report_page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/nmt/profile/report_page.h @ONLY
  CONTENT "#pragma once\nconstexpr const char* kReportPage = R\"page(@report_page@)page\";\n")

add_custom_target(programs)
foreach(program train translate profile export bench)
  add_executable(nmt-${program} cli/${program}_main.cc)
  target_link_libraries(nmt-${program} PRIVATE nmt::nmt)
  add_dependencies(programs nmt-${program})
endforeach()
