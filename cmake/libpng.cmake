# libpng reads and writes pictures. Without it, they throw an error that names its package.
option(KILN_WITH_LIBPNG "Use libpng, if it is installed" ON)
set(kiln_has_libpng FALSE)
if(NOT KILN_WITH_LIBPNG)
    return()
endif()

find_package(PNG 1.6 QUIET)
if(NOT PNG_FOUND)
    message(STATUS "kiln: there is no libpng 1.6 (libpng-dev), so there are no PNG pictures")
    return()
endif()

set(kiln_has_libpng TRUE)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/io/png.cpp TARGET_DIRECTORY kiln
             APPEND PROPERTY COMPILE_DEFINITIONS KILN_WITH_LIBPNG)
target_include_directories(kiln SYSTEM PRIVATE ${PNG_INCLUDE_DIRS})
target_link_libraries(kiln PRIVATE ${PNG_LIBRARIES})
list(APPEND kiln_optional_libraries ${PNG_LIBRARIES})
