kiln_add_perf(reductions main.cpp with_numpy.cpp)
kiln_add_perf(reduction_growth growth.cpp)

if(KILN_EIGEN_INCLUDE_DIR)
    target_sources(perf_reductions PRIVATE with_eigen.cpp)
    target_include_directories(perf_reductions SYSTEM PRIVATE ${KILN_EIGEN_INCLUDE_DIR})
    target_compile_definitions(perf_reductions PRIVATE KILN_PERF_EIGEN)
    if(KILN_HAS_MARCH_NATIVE)
        # g++ 12 warns about its own AVX-512 headers.
        set_source_files_properties(with_eigen.cpp PROPERTIES COMPILE_OPTIONS
            "-march=native;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
    endif()
endif()
