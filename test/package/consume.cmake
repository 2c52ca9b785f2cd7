# Builds and runs the project in consumer/, as a user would.
cmake_minimum_required(VERSION 3.22)

# Without WORK_DIR, the work is done in a temporary folder, away from the checkout.
if(NOT WORK_DIR)
    execute_process(COMMAND mktemp -d -t kiln-package.XXXXXX OUTPUT_VARIABLE WORK_DIR
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
file(REMOVE_RECURSE ${WORK_DIR})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${WORK_DIR})
set(consumer_dir ${WORK_DIR}/consumer)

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

# Runs a command that must print exactly `expected`.
function(expect expected)
    run(${ARGN})
    if(NOT output STREQUAL expected)
        message(FATAL_ERROR "${ARGN} printed:\n${output}in place of:\n${expected}")
    endif()
endfunction()

function(check_consumer program)
    expect("${VERSION}\n[2.5 4.5 6.5]\n[0.625 0.75 ]\ncaught shape_error\n" ${program})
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
    expect("${VERSION}\n" pkg-config --modversion kiln)
    run(pkg-config --cflags --libs kiln)
    separate_arguments(flags UNIX_COMMAND "${FLAGS} ${output}")
    run(${COMPILER} -std=c++20 ${consumer_dir}/main.cpp ${flags} -Wl,-rpath,${prefix}/${LIBDIR}
        -o with_pkg_config)
    check_consumer(${WORK_DIR}/with_pkg_config)
endfunction()

# Uses the kiln under `prefix`: its command, its CMake package and its pkg-config file.
function(consume_installed prefix)
    expect("kiln ${VERSION}\n" ${prefix}/bin/kiln --version)
    run(${prefix}/bin/kiln devices)
    run(${CMAKE_COMMAND} -E compare_files ${KILN_SOURCE_DIR}/src/tool/kiln_gdb.py
        ${prefix}/share/kiln/kiln_gdb.py)

    file(GLOB_RECURSE descriptions ${prefix}/*.cmake ${prefix}/*.pc)
    foreach(description IN LISTS descriptions)
        file(READ ${description} text)
        foreach(origin IN ITEMS ${KILN_SOURCE_DIR} ${KILN_BINARY_DIR})
            string(FIND "${text}" "${origin}/" position)
            if(position GREATER -1)
                message(FATAL_ERROR "${description} depends on ${origin}")
            endif()
        endforeach()
    endforeach()

    consume_with_cmake(with_find_package -DCMAKE_PREFIX_PATH=${prefix})
    consume_with_pkg_config(${prefix})
endfunction()

# Installs a build, moves the result, and uses it.
function(install_and_consume binary_dir)
    run(${CMAKE_COMMAND} --install ${binary_dir} --prefix ${WORK_DIR}/staged ${ARGN})
    file(RENAME ${WORK_DIR}/staged ${WORK_DIR}/prefix)
    consume_installed(${WORK_DIR}/prefix)
endfunction()

# Has CPack put this build's packages of one kind in WORK_DIR.
function(make_packages generator)
    run(${CMAKE_CPACK_COMMAND} --config ${KILN_BINARY_DIR}/CPackConfig.cmake -C ${CONFIG}
        -G ${generator} -B ${WORK_DIR})
    file(REMOVE_RECURSE ${WORK_DIR}/_CPack_Packages)
endfunction()
