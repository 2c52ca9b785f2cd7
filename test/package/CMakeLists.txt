# Outside projects that use kiln in each of the three ways. Each test is one script.
if(NOT KILN_INSTALL)
    return()
endif()

foreach(way IN ITEMS installed fetched)
    kiln_register_test(package.${way} COMMAND ${CMAKE_COMMAND}
        -DKILN_SOURCE_DIR=${PROJECT_SOURCE_DIR}
        -DKILN_BINARY_DIR=${PROJECT_BINARY_DIR}
        -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${way}
        -DCONFIG=$<CONFIG>
        -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
        -DGENERATOR=${CMAKE_GENERATOR}
        -DCOMPILER=${CMAKE_CXX_COMPILER}
        -DFLAGS=${CMAKE_CXX_FLAGS}
        -DBOOST_INCLUDE_DIR=${KILN_BOOST_INCLUDE_DIR}
        -DOPENCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}
        -DOPENCL_LIBRARY=${OpenCL_LIBRARY}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/${way}.cmake)
endforeach()
# It builds the whole library, so it should start first.
set_tests_properties(package.fetched PROPERTIES COST 1000 TIMEOUT 2400)

# Not built by default: it gives that project's program a compile command, for editors and linters.
add_library(kiln_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(kiln_consumer PRIVATE kiln::kiln)
