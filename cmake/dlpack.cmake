# DLPack is one header, and adds nothing to link. Without it, from_dlpack and to_dlpack throw.
option(KILN_WITH_DLPACK "Use DLPack's header, if it is installed" ON)
set(kiln_has_dlpack FALSE)
if(NOT KILN_WITH_DLPACK)
    return()
endif()

find_path(KILN_DLPACK_INCLUDE_DIR dlpack/dlpack.h DOC "DLPack's header, 0.6 or later")
if(NOT KILN_DLPACK_INCLUDE_DIR)
    message(STATUS "kiln: no dlpack/dlpack.h (libdlpack-dev), so there is no from_dlpack")
    return()
endif()

set(kiln_has_dlpack TRUE)
target_include_directories(kiln SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/interop/dlpack.cpp TARGET_DIRECTORY kiln
             APPEND PROPERTY COMPILE_DEFINITIONS KILN_WITH_DLPACK)
