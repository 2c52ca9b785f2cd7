kiln_add_test(gather BOTH_FORMS)
kiln_add_test(scatter BOTH_FORMS)
kiln_add_test(numpy_rules BOTH_FORMS)
target_compile_definitions(numpy_rules_test
    PRIVATE KILN_NUMPY_CASES="${CMAKE_CURRENT_SOURCE_DIR}/numpy_cases.txt")
