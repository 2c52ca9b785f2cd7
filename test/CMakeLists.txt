include(labels.cmake)

add_library(kiln_test_main OBJECT support/main.cpp)
target_include_directories(kiln_test_main SYSTEM PUBLIC ${KILN_BOOST_INCLUDE_DIR})
target_include_directories(kiln_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kiln_test_main PUBLIC kiln::kiln Threads::Threads)
target_compile_options(kiln_test_main PUBLIC -O0)

# Makes `target` hold what most tests include, precompiled, with any headers that follow.
function(kiln_precompile target)
    # CMake precompiles headers only for a target that has a source.
    file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
    add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp)
    target_precompile_headers(${target} PRIVATE ${ARGN} <algorithm> <iostream> <kiln/kiln.hpp>)
    target_include_directories(${target} SYSTEM PRIVATE ${KILN_BOOST_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE kiln::kiln Threads::Threads)
    target_compile_options(${target} PRIVATE -O0)
    kiln_set_warnings(${target})
endfunction()

if(KILN_UNITY_BUILD)
    kiln_precompile(kiln_program_headers)
    # Boost.Test's header serves only a program that links its runner.
    kiln_precompile(kiln_test_headers <boost/test/unit_test.hpp> <filesystem> <fstream>
                    <functional> <map> <numeric> <random> <set> <thread>)
endif()

# Gives a test's or an example's target, once it has its libraries, the project's warnings and the
# quickest way to compile. Its time goes into compiling it, not into running its own code.
function(kiln_compile_as_test target)
    target_compile_options(${target} PRIVATE -O0)
    kiln_set_warnings(${target})
    if(KILN_UNITY_BUILD)
        get_target_property(libraries ${target} LINK_LIBRARIES)
        if(kiln_test_main IN_LIST libraries)
            target_precompile_headers(${target} REUSE_FROM kiln_test_headers)
        else()
            target_precompile_headers(${target} REUSE_FROM kiln_program_headers)
            target_link_libraries(${target} PRIVATE Threads::Threads)
        endif()
    endif()
endfunction()

# What the tests that are not slow need.
add_custom_target(kiln_quick_tests)

# Registers `command` as the test `name`, with more environment settings after ENVIRONMENT.
# A command that cannot do its checks on this machine exits with status 77.
function(kiln_register_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    # A test neither touches the user's disk cache nor depends on what earlier runs left in it.
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "KILN_CACHE=off;${arg_ENVIRONMENT}")
    if(NOT KILN_FAIL_SKIPPED_TESTS)
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
    kiln_label_test(${name} is_slow)
    if(NOT is_slow)
        list(GET arg_COMMAND 0 program)
        if(TARGET ${program})
            add_dependencies(kiln_quick_tests ${program})
        endif()
        string(REGEX MATCHALL "TARGET_FILE:[^>]+" others "${ARGN}")
        foreach(other IN LISTS others)
            string(REPLACE "TARGET_FILE:" "" other ${other})
            add_dependencies(kiln_quick_tests ${other})
        endforeach()
    endif()
endfunction()

# Registers a skipped test in place of those that cannot be built without `what`, so that the end
# of a run names it.
function(kiln_skip_tests_needing what)
    kiln_register_test(missing.${what}
        COMMAND sh -c "echo 'The tests that need ${what} were left out.' && exit 77")
endfunction()

foreach(library IN ITEMS backtrace dlpack lapack libpng libzip vkfft)
    if(NOT kiln_has_${library})
        kiln_skip_tests_needing(${library})
    endif()
endforeach()

# The search is repeated at each configuration, because ./dev may have installed NumPy since the last.
unset(KILN_PYTHON CACHE)
find_program(KILN_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/numpy/bin NO_CACHE)
if(NOT KILN_PYTHON)
    kiln_skip_tests_needing(python3)
endif()

# Builds <name>_test.cpp and registers it. With BOTH_FORMS it runs once in each kernel form, so
# that a machine with no GPU still tests the GPU's kernels. INTERNAL lets it include from src/.
function(kiln_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "BOTH_FORMS;INTERNAL" "" "")
    add_executable(${name}_test ${name}_test.cpp)
    target_link_libraries(${name}_test PRIVATE kiln_test_main)
    kiln_compile_as_test(${name}_test)
    if(arg_INTERNAL)
        target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
    endif()
    if(arg_BOTH_FORMS)
        kiln_register_test(${name}.cpu_form COMMAND ${name}_test ENVIRONMENT KILN_KERNEL_FORM=cpu)
        # The GPU form varies its group size, and PoCL would compile again for each one.
        kiln_register_test(${name}.gpu_form COMMAND ${name}_test
                           ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)
    else()
        kiln_register_test(${name} COMMAND ${name}_test)
    endif()
endfunction()

find_program(KILN_OCLGRIND oclgrind)

# Registers some cases of <program>_test to run in the simulator, if that is installed.
function(kiln_simulate program cases form)
    if(NOT KILN_OCLGRIND)
        return()
    endif()
    set(name ${program}.oclgrind.${form}_form)
    set(results ${CMAKE_CURRENT_BINARY_DIR}/${name})
    kiln_register_test(${name}
        COMMAND ${CMAKE_COMMAND} -DOCLGRIND=${KILN_OCLGRIND} -DCASES=${cases}
                -DPROGRAM=$<TARGET_FILE:${program}_test> -DRESULTS=${results}
                -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/run_simulated.cmake
        ENVIRONMENT KILN_KERNEL_FORM=${form})
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP simulated)
    set_property(GLOBAL APPEND PROPERTY kiln_simulated ${results})
endfunction()

# Adds the test of one of the library's own programs, whose small cases also run in groups of 12 and
# in the simulator.
function(kiln_add_library_test name)
    kiln_add_test(${name} BOTH_FORMS)
    kiln_register_test(${name}.groups_of_12.gpu_form
        COMMAND ${name}_test --run_test=small_inputs_*,*_one_warm_call
        ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_MAX_WORK_GROUP_SIZE=12
                    POCL_WORK_GROUP_SPECIALIZATION=0)
    kiln_simulate(${name} small_inputs_* cpu)
    kiln_simulate(${name} small_inputs_* gpu)
endfunction()

# Each folder tests the folder of src/ that has its name, or else the product as a whole.
file(GLOB_RECURSE areas CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM areas ${CMAKE_CURRENT_LIST_FILE})
list(FILTER areas EXCLUDE REGEX "/consumer/CMakeLists.txt$")
foreach(area IN LISTS areas)
    cmake_path(GET area PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

if(KILN_OCLGRIND)
    get_property(simulated GLOBAL PROPERTY kiln_simulated)
    list(JOIN simulated "," simulated)
    kiln_register_test(oclgrind.ran_every_kernel COMMAND ${CMAKE_COMMAND}
        -DSKELETONS=${PROJECT_SOURCE_DIR}/src -DRESULTS=${simulated}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/support/every_kernel_simulated.cmake)
    set_tests_properties(oclgrind.ran_every_kernel PROPERTIES FIXTURES_REQUIRED simulated)
else()
    kiln_skip_tests_needing(oclgrind)
endif()
