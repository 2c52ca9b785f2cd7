# Checks of the project itself: its folders and its manual. They run no kernel. `./dev docs` runs
# the check of the reference, which needs Doxygen.
if(NOT KILN_PYTHON)
    return()
endif()

foreach(check IN ITEMS layers pages settings)
    kiln_register_test(structure.${check}
        COMMAND ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_${check}.py)
endforeach()

kiln_register_test(structure.figures
    COMMAND ${KILN_PYTHON} -B ${PROJECT_SOURCE_DIR}/perf/figures.py --check)
