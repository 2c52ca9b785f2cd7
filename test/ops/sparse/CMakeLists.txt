kiln_add_library_test(sparse)

if(KILN_PYTHON AND kiln_has_libzip)
    add_executable(solve_archive solve_archive.cpp)
    target_link_libraries(solve_archive PRIVATE kiln::kiln)
    kiln_compile_as_test(solve_archive)
    kiln_register_test(sparse.with_scipy
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/with_scipy.py
                $<TARGET_FILE:solve_archive> $<TARGET_FILE:kiln_poisson>)
endif()
