add_executable(differential_interpreter
    any_value.cpp interpreter.cpp machine.cpp main.cpp named_interpreter.cpp named_operators.cpp
    script.cpp ../codegen/untyped.cpp)
target_link_libraries(differential_interpreter PRIVATE kiln::kiln)
target_include_directories(differential_interpreter PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
kiln_compile_as_test(differential_interpreter)

if(KILN_PYTHON)
    foreach(form cpu gpu)
        kiln_register_test(differential.${form}_form
            COMMAND ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                    $<TARGET_FILE:differential_interpreter> --form ${form} --programs 40)
    endforeach()
    kiln_register_test(differential.names
        COMMAND ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                $<TARGET_FILE:differential_interpreter> --names --programs 24 --family 12)
    set_tests_properties(differential.names PROPERTIES SKIP_RETURN_CODE 77)
endif()
