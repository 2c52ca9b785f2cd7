# CPack's archive, unpacked away from the checkout, serves find_package and pkg-config.
include(${CMAKE_CURRENT_LIST_DIR}/consume.cmake)

make_packages(TGZ)
file(GLOB archive ${WORK_DIR}/kiln-${VERSION}-*.tar.gz)
file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION ${WORK_DIR}/unpacked)
file(GLOB prefix ${WORK_DIR}/unpacked/*)
consume_installed(${prefix})
file(REMOVE_RECURSE ${WORK_DIR})
