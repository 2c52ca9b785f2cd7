# libzip reads and writes .npz archives. Without it, kiln still has .npy files.
option(KILN_WITH_LIBZIP "Use libzip, if it is installed" ON)
set(kiln_has_libzip FALSE)
if(NOT KILN_WITH_LIBZIP)
    return()
endif()

# libzip's own CMake package fails unless its command-line tools are installed too.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(KILN_LIBZIP QUIET libzip>=1.7)
endif()
if(NOT KILN_LIBZIP_FOUND)
    message(STATUS "kiln: pkg-config finds no libzip 1.7 (libzip-dev), so there are no .npz files")
    return()
endif()

set(kiln_has_libzip TRUE)
set(zip_source SOURCE ${PROJECT_SOURCE_DIR}/src/io/zip.cpp TARGET_DIRECTORY kiln APPEND PROPERTY)
set_property(${zip_source} COMPILE_DEFINITIONS KILN_WITH_LIBZIP)
target_include_directories(kiln SYSTEM PRIVATE ${KILN_LIBZIP_INCLUDE_DIRS})
target_link_libraries(kiln PRIVATE ${KILN_LIBZIP_LINK_LIBRARIES})
list(APPEND kiln_optional_libraries ${KILN_LIBZIP_LINK_LIBRARIES})
