kiln_add_test(programs BOTH_FORMS)
target_include_directories(programs_test PRIVATE ${PROJECT_SOURCE_DIR}/doc)

kiln_add_test(applications)
target_include_directories(applications_test PRIVATE ${PROJECT_SOURCE_DIR}/doc)
target_compile_definitions(applications_test PRIVATE $<$<BOOL:${kiln_has_vkfft}>:KILN_HAS_VKFFT>)

kiln_add_test(everyday)
