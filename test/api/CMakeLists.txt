kiln_add_test(names)
target_compile_definitions(names_test PRIVATE KILN_MANUAL="${PROJECT_SOURCE_DIR}/doc")

kiln_register_test(numpy_page.spellings_compile COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE_DIR=${PROJECT_SOURCE_DIR}/include
    -DPAGE=${PROJECT_SOURCE_DIR}/doc/numpy.md -DSOURCE=${CMAKE_CURRENT_BINARY_DIR}/spellings.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/compile_spellings.cmake)
