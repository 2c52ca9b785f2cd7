# This build, once installed, serves kiln::mpi through find_package and pkg-config, while plain kiln
# stays free of MPI. The launcher follows `--`.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/command_line.cmake)
set(launcher ${command})
include(${CMAKE_CURRENT_LIST_DIR}/../package/consume.cmake)

set(prefix ${WORK_DIR}/prefix)
run(${CMAKE_COMMAND} --install ${KILN_BINARY_DIR} --prefix ${prefix} --config ${CONFIG})
set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)

run(pkg-config --static --libs-only-l kiln)
set(plain "${output}")
run(${NM} --undefined-only ${PLAIN_LIBRARY})
if("${plain}${output}" MATCHES "-l(kiln_)?mpi| MPI_")
    message(FATAL_ERROR "Plain kiln depends on MPI: ${CMAKE_MATCH_0}")
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B found -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build found)
run(${launcher} found/consumer)

run(pkg-config --cflags --libs kiln-mpi)
separate_arguments(flags UNIX_COMMAND "${FLAGS} ${output}")
run(${COMPILER} -std=c++20 ${CMAKE_CURRENT_LIST_DIR}/consumer/main.cpp ${flags}
    -Wl,-rpath,${prefix}/${LIBDIR} -o with_pkg_config)
run(${launcher} ./with_pkg_config)
