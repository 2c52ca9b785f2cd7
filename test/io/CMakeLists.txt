kiln_add_test(npy)
# Its memory is not the host's, so this takes a GPU's route.
kiln_simulate(npy npy/any_shape_* gpu)
kiln_add_test(npz)
target_compile_definitions(npz_test PRIVATE KILN_HAS_LIBZIP=$<BOOL:${kiln_has_libzip}>)

kiln_add_test(text)
kiln_add_test(png)
target_compile_definitions(png_test PRIVATE KILN_HAS_LIBPNG=$<BOOL:${kiln_has_libpng}>)

kiln_add_test(npy_header INTERNAL)
target_sources(npy_header_test PRIVATE fuzz_npy_header.cpp)

# Built on request. It has its own copy of the parser, which the fuzzer must instrument.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(parser io/npy_header.cpp ir/scalar.cpp ir/shape.cpp support/error.cpp)
    list(TRANSFORM parser PREPEND ${PROJECT_SOURCE_DIR}/src/)
    add_executable(fuzz_npy_header EXCLUDE_FROM_ALL fuzz_npy_header.cpp ${parser})
    target_compile_features(fuzz_npy_header PRIVATE cxx_std_20)
    target_include_directories(fuzz_npy_header PRIVATE
        ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    target_compile_options(fuzz_npy_header PRIVATE -g -O1 ${sanitizers})
    target_link_options(fuzz_npy_header PRIVATE ${sanitizers})
endif()

add_executable(copy_arrays copy_arrays.cpp)
target_link_libraries(copy_arrays PRIVATE kiln::kiln)
kiln_compile_as_test(copy_arrays)
if(KILN_PYTHON)
    kiln_register_test(files.with_numpy
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/with_numpy.py $<TARGET_FILE:copy_arrays>
                $<BOOL:${kiln_has_libzip}>)
    kiln_register_test(example.csv_statistics
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/csv_with_numpy.py
                $<TARGET_FILE:kiln_csv_statistics>)
    if(kiln_has_libpng)
        kiln_register_test(example.edges
            COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/edges_with_scipy.py
                    $<TARGET_FILE:kiln_edges>)
    endif()
endif()
