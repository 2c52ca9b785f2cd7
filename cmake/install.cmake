# Installs the library, its headers, the command, a CMake package and kiln.pc. All can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
get_target_property(library_type kiln TYPE)

install(TARGETS kiln EXPORT kiln-targets)
install(TARGETS kiln_command)
file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(library_type STREQUAL "SHARED_LIBRARY")
    set_property(TARGET kiln_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bindir_to_libdir}")
endif()
install(DIRECTORY include/kiln TYPE INCLUDE)
install(FILES src/tool/kiln_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/kiln)
install(EXPORT kiln-targets NAMESPACE kiln:: DESTINATION ${package_dir})

configure_file(cmake/kiln-config.cmake.in kiln-config.cmake @ONLY)
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kiln-config.cmake
              ${PROJECT_BINARY_DIR}/kiln-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH libdir_to_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(dependencies "-lOpenCL -ldl -pthread")
cmake_path(GET OpenCL_LIBRARY PARENT_PATH opencl_dir)
if(NOT opencl_dir IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    string(PREPEND dependencies "-L${opencl_dir} ")
endif()
foreach(library IN LISTS kiln_optional_libraries)
    string(PREPEND dependencies "${library} ")
endforeach()
# With only a static library installed, a plain `pkg-config --libs` must be enough to link.
if(library_type STREQUAL "STATIC_LIBRARY")
    set(public_libs "${dependencies}")
    set(private_libs "")
else()
    set(public_libs "")
    set(private_libs "${dependencies}")
endif()
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
