# This build, once installed, serves find_package and pkg-config.
include(${CMAKE_CURRENT_LIST_DIR}/consume.cmake)

install_and_consume(${KILN_BINARY_DIR} --config ${CONFIG})
