# Checks of the project itself: its folders, its manual and its reference. They run no kernel.
if(NOT KILN_PYTHON)
    return()
endif()

foreach(check IN ITEMS layers pages reference)
    kiln_register_test(structure.${check}
        COMMAND ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_${check}.py
        ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()

kiln_register_test(structure.figures
    COMMAND ${KILN_PYTHON} -B ${PROJECT_SOURCE_DIR}/perf/figures.py --check)
