option(KILN_PERF_PEERS "Measure Boost.Compute, Eigen and ViennaCL too, where installed" ON)

kiln_add_perf(elementwise main.cpp jobs.cpp with_kiln.cpp by_hand.cpp)
target_link_libraries(perf_elementwise PRIVATE Threads::Threads)

file(READ by_hand.cl kernels)
file(CONFIGURE OUTPUT by_hand.inc CONTENT "R\"kernels(@kernels@)kernels\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS by_hand.cl)
target_include_directories(perf_elementwise PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Adds with_<name>.cpp if the library's headers were found, with the compiler options that follow.
function(kiln_add_peer name headers)
    if(KILN_PERF_PEERS AND headers)
        string(TOUPPER ${name} macro)
        add_library(kiln_perf_${name} OBJECT with_${name}.cpp)
        target_include_directories(kiln_perf_${name} SYSTEM PRIVATE ${headers})
        target_compile_options(kiln_perf_${name} PRIVATE ${ARGN})
        target_compile_definitions(kiln_perf_${name} INTERFACE KILN_PERF_${macro})
        target_link_libraries(kiln_perf_${name} PRIVATE kiln_perf_support)
        target_link_libraries(perf_elementwise PRIVATE kiln_perf_${name})
    endif()
endfunction()

find_path(KILN_VIENNACL_INCLUDE_DIR viennacl/vector.hpp DOC "ViennaCL's headers")

# OpenCL compiles for the processor at hand, so Eigen may too.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native KILN_HAS_MARCH_NATIVE)

kiln_add_peer(boost_compute ${KILN_BOOST_INCLUDE_DIR})
kiln_add_peer(eigen ${KILN_EIGEN_INCLUDE_DIR} $<$<BOOL:${KILN_HAS_MARCH_NATIVE}>:-march=native>)
kiln_add_peer(viennacl ${KILN_VIENNACL_INCLUDE_DIR} -DVIENNACL_WITH_OPENCL)
