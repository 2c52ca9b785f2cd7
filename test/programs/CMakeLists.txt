kiln_add_test(programs BOTH_FORMS)
target_include_directories(programs_test PRIVATE ${PROJECT_SOURCE_DIR}/doc)
