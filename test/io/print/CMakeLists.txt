kiln_add_test(print)
target_compile_definitions(print_test PRIVATE
    KILN_PRINT_CASES="${CMAKE_CURRENT_SOURCE_DIR}/numpy_cases.txt")
