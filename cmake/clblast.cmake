# CLBlast multiplies large floating-point matrices on GPUs. Without it, kiln's own kernels do.
option(KILN_WITH_CLBLAST "Use CLBlast, if it is installed" ON)
set(kiln_has_clblast FALSE)
if(NOT KILN_WITH_CLBLAST)
    return()
endif()

find_path(KILN_CLBLAST_INCLUDE_DIR clblast.h DOC "CLBlast's headers")
find_library(KILN_CLBLAST_LIBRARY clblast DOC "The CLBlast library")
if(NOT KILN_CLBLAST_INCLUDE_DIR OR NOT KILN_CLBLAST_LIBRARY)
    message(STATUS "kiln: no CLBlast (libclblast-dev), so matmul uses only kiln's own kernels")
    return()
endif()

set(kiln_has_clblast TRUE)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/ops/matmul/blas.cpp TARGET_DIRECTORY kiln
             APPEND PROPERTY COMPILE_DEFINITIONS KILN_WITH_CLBLAST)
target_include_directories(kiln SYSTEM PRIVATE ${KILN_CLBLAST_INCLUDE_DIR})
target_link_libraries(kiln PRIVATE ${KILN_CLBLAST_LIBRARY})
list(APPEND kiln_optional_libraries ${KILN_CLBLAST_LIBRARY})
