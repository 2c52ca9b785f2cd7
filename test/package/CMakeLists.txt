# Outside projects that use kiln in each way that it can be had. Each test is one script.
if(NOT KILN_INSTALL)
    return()
endif()

# Registers <way>.cmake, with any more settings for it.
function(kiln_add_package_test way)
    kiln_register_test(package.${way} COMMAND ${CMAKE_COMMAND} ${ARGN}
        -DKILN_SOURCE_DIR=${PROJECT_SOURCE_DIR}
        -DKILN_BINARY_DIR=${PROJECT_BINARY_DIR}
        -DVERSION=${PROJECT_VERSION}
        -DCONFIG=$<CONFIG>
        -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
        -DGENERATOR=${CMAKE_GENERATOR}
        -DCOMPILER=${CMAKE_CXX_COMPILER}
        -DFLAGS=${CMAKE_CXX_FLAGS}
        -DOPENCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}
        -DOPENCL_LIBRARY=${OpenCL_LIBRARY}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/${way}.cmake)
endfunction()

kiln_add_package_test(installed -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/installed)
kiln_add_package_test(fetched -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/fetched
    -DBOOST_INCLUDE_DIR=${KILN_BOOST_INCLUDE_DIR} -DOBJDUMP=${CMAKE_OBJDUMP} -DWERROR=${KILN_WERROR})
kiln_add_package_test(archive)

# A package can only depend on libraries that came from packages.
if(KILN_DPKG_SHLIBDEPS AND KILN_FILE AND OpenCL_LIBRARY MATCHES "^/usr/lib/")
    set(needs $<$<BOOL:${kiln_has_libpng}>:libpng>,$<$<BOOL:${kiln_has_libzip}>:libzip>)
    string(APPEND needs ,$<$<BOOL:${kiln_has_lapack}>:liblapacke>)
    kiln_add_package_test(debian -DNEEDS=${needs} -DHAS_MPI=$<TARGET_EXISTS:kiln_mpi>)
else()
    kiln_skip_tests_needing(dpkg)
endif()

# Not built by default: it gives that project's program a compile command, for editors and linters.
add_library(kiln_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(kiln_consumer PRIVATE kiln::kiln)
