foreach(name IN ITEMS linear_systems spectra)
    kiln_add_library_test(${name})
    # PoCL is slow to compile barriers, so the GPU form takes only the narrowest and the widest type.
    set_property(TEST ${name}.gpu_form APPEND PROPERTY ENVIRONMENT
                 "BOOST_TEST_RUN_FILTERS=!*<double>:!*complex<float>*")
endforeach()
kiln_add_test(linalg_rules BOTH_FORMS)
kiln_add_test(einsum)
kiln_add_test(linalg_programs)
target_include_directories(linalg_programs_test PRIVATE ${PROJECT_SOURCE_DIR}/doc)

add_library(kiln_host_matrix OBJECT host_matrix.cpp)
target_compile_features(kiln_host_matrix PUBLIC cxx_std_20)
target_compile_options(kiln_host_matrix PRIVATE -O2)
kiln_set_warnings(kiln_host_matrix)
foreach(name IN ITEMS linear_systems spectra linalg_rules)
    target_link_libraries(${name}_test PRIVATE kiln_host_matrix)
endforeach()

add_executable(linalg_results linalg_results.cpp)
target_link_libraries(linalg_results PRIVATE kiln::kiln)
kiln_compile_as_test(linalg_results)
if(KILN_PYTHON)
    kiln_register_test(linalg.with_numpy
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/with_numpy.py
                $<TARGET_FILE:linalg_results> $<BOOL:${kiln_has_lapack}>)
endif()

foreach(name IN ITEMS spectra linalg_rules)
    target_compile_definitions(${name}_test PRIVATE KILN_HAS_LAPACK=$<BOOL:${kiln_has_lapack}>)
endforeach()
