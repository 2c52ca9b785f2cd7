# Builds and runs the project in consumer/, as a user would.

file(REMOVE_RECURSE ${WORK_DIR})
file(MAKE_DIRECTORY ${WORK_DIR})
set(consumer_dir ${CMAKE_CURRENT_LIST_DIR}/consumer)

# Runs a command that must succeed, and leaves what it printed in `output`.
function(run)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK_DIR}
                    RESULT_VARIABLE status OUTPUT_VARIABLE printed ERROR_VARIABLE errors)
    if(NOT status EQUAL 0)
        list(JOIN ARGN " " command)
        message(FATAL_ERROR "${command}\nended with ${status}:\n${printed}${errors}")
    endif()
    set(output "${printed}" PARENT_SCOPE)
endfunction()

function(check_consumer program)
    run(${program})
    if(NOT output STREQUAL "[2.5 4.5 6.5]\ncaught shape_error\n")
        message(FATAL_ERROR "${program} printed:\n${output}")
    endif()
endfunction()

# Builds in the folder `name`, without optimisation, with the CMake options that follow.
function(consume_with_cmake name)
    string(REPLACE " Multi-Config" "" generator "${GENERATOR}")
    run(${CMAKE_COMMAND} -S ${consumer_dir} -B ${name} -G ${generator} -DCMAKE_BUILD_TYPE=
        -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS}
        -DOpenCL_INCLUDE_DIR=${OPENCL_INCLUDE_DIR} -DOpenCL_LIBRARY=${OPENCL_LIBRARY} ${ARGN})
    run(${CMAKE_COMMAND} --build ${name} --parallel 2)
    check_consumer(${WORK_DIR}/${name}/consumer)
endfunction()

function(consume_with_pkg_config prefix)
    set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)
    run(pkg-config --cflags --libs kiln)
    separate_arguments(flags UNIX_COMMAND "${FLAGS} ${output}")
    run(${COMPILER} -std=c++20 ${consumer_dir}/main.cpp ${flags} -Wl,-rpath,${prefix}/${LIBDIR}
        -o with_pkg_config)
    check_consumer(${WORK_DIR}/with_pkg_config)
endfunction()

# Installs a build, moves the result, and uses it through find_package and pkg-config.
function(install_and_consume binary_dir)
    run(${CMAKE_COMMAND} --install ${binary_dir} --prefix ${WORK_DIR}/staged ${ARGN})
    file(RENAME ${WORK_DIR}/staged ${WORK_DIR}/prefix)
    run(${WORK_DIR}/prefix/bin/kiln --version)
    consume_with_cmake(with_find_package -DCMAKE_PREFIX_PATH=${WORK_DIR}/prefix)
    consume_with_pkg_config(${WORK_DIR}/prefix)
endfunction()
