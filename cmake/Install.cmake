# The layout is bin, lib, include and share under any prefix. The programs find the rest from their own path.

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/nmt/data)
foreach(folder configs data/sample)
  install(DIRECTORY ${folder}/ DESTINATION share/nmt/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/nmt/${folder} SYMBOLIC)
endforeach()

# The package for Matlab finds the programs from its own path too, so a build folder gets copies and not links.
install(DIRECTORY matlab DESTINATION share/nmt)
file(GLOB_RECURSE matlab_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} matlab/*.m)
foreach(file IN LISTS matlab_files)
  configure_file(${file} share/nmt/${file} COPYONLY)
endforeach()

if(TARGET nmt-cuda)
  install(TARGETS nmt-cuda DESTINATION lib COMPONENT cuda OPTIONAL)  # `make` alone does not build it
endif()
if(TARGET nmt-opencl)
  install(TARGETS nmt-opencl DESTINATION lib COMPONENT opencl)
endif()

if(SKBUILD)
  return()  # A wheel has neither the C++ libraries nor the manual.
endif()

install(TARGETS nmt_profiler nmt_nmt EXPORT nmt DESTINATION lib)
install(EXPORT nmt NAMESPACE nmt:: DESTINATION lib/cmake/nmt FILE nmt-config.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(nmt-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/nmt-config-version.cmake DESTINATION lib/cmake/nmt)

install(FILES src/nmt/nmt.h DESTINATION include/nmt)
foreach(header clock profiler record table trace tree)
  install(FILES src/profiler/${header}.h DESTINATION include/nmt/profiler)
endforeach()

install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/nmt)
install(DIRECTORY docs DESTINATION share/doc/nmt)

# Each module is a package of its own, since most users need the libraries of neither.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nmt project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trainer for LSTM translation models, with a built-in profiler")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
# Unless they are listed, CPack ignores the settings of a lone component, and its package depends on nothing.
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_NMT_PACKAGE_NAME nmt)
set(CPACK_DEBIAN_NMT_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_NMT_PACKAGE_SUGGESTS "openmpi-bin, libopenblas0, nmt-cuda, nmt-opencl")
set(CPACK_DEBIAN_CUDA_PACKAGE_NAME nmt-cuda)
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "nmt (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_OPENCL_PACKAGE_NAME nmt-opencl)
set(CPACK_DEBIAN_OPENCL_PACKAGE_DEPENDS "nmt (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_OPENCL_PACKAGE_SHLIBDEPS ON)
include(CPack)
