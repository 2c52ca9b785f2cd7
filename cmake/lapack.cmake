# OpenBLAS and LAPACKE take a CPU device's large products and factorizations, and the eigenproblems
# that kiln has no kernels for.
option(KILN_WITH_LAPACK "Use OpenBLAS and LAPACKE, if they are installed" ON)
set(kiln_has_lapack FALSE)
if(NOT KILN_WITH_LAPACK)
    return()
endif()

find_path(KILN_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas DOC "OpenBLAS's headers")
find_path(KILN_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas DOC "LAPACKE's headers")
find_library(KILN_OPENBLAS_LIBRARY openblas DOC "The OpenBLAS library")
find_library(KILN_LAPACKE_LIBRARY lapacke DOC "The LAPACKE library")
if(NOT KILN_CBLAS_INCLUDE_DIR OR NOT KILN_LAPACKE_INCLUDE_DIR OR NOT KILN_OPENBLAS_LIBRARY
   OR NOT KILN_LAPACKE_LIBRARY)
    message(STATUS "kiln: no LAPACK (libopenblas-dev and liblapacke-dev), so eig and the "
                   "eigenvalues and singular values of large matrices will throw")
    return()
endif()

set(kiln_has_lapack TRUE)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/ops/matmul/host_blas.cpp
                    ${PROJECT_SOURCE_DIR}/src/ops/linalg/lapack.cpp
             TARGET_DIRECTORY kiln APPEND PROPERTY COMPILE_DEFINITIONS KILN_WITH_LAPACK)
target_include_directories(kiln SYSTEM PRIVATE ${KILN_CBLAS_INCLUDE_DIR} ${KILN_LAPACKE_INCLUDE_DIR})
target_link_libraries(kiln PRIVATE ${KILN_LAPACKE_LIBRARY} ${KILN_OPENBLAS_LIBRARY})
list(APPEND kiln_optional_libraries ${KILN_LAPACKE_LIBRARY} ${KILN_OPENBLAS_LIBRARY})
