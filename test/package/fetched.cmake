# FetchContent builds kiln from a git URL, as a shared library, which then installs too. It
# leaves out every optional library, which no other build of the tests does.
include(${CMAKE_CURRENT_LIST_DIR}/consume.cmake)

# A new repository tests the working tree, and needs no .git. It has no test/, perf/ or doc/, so
# configuring fails if kiln tries to add those to another project's build.
foreach(part IN ITEMS CMakeLists.txt cmake include src)
    file(COPY ${KILN_SOURCE_DIR}/${part} DESTINATION ${WORK_DIR}/repository)
endforeach()
# Under a git hook, these would point every command at the real repository.
foreach(variable IN ITEMS GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY)
    unset(ENV{${variable}})
endforeach()
set(ENV{GIT_CONFIG_GLOBAL} /dev/null)
set(git git -C repository -c user.name=kiln -c user.email=kiln@example.invalid)
run(${git} init --initial-branch=main)
run(${git} add --all)
run(${git} commit --message "The working tree")

set(optional_libraries DLPACK LAPACK LIBPNG LIBZIP MPI VKFFT)
list(TRANSFORM optional_libraries REPLACE ".+" "-DKILN_WITH_\\0=OFF" OUTPUT_VARIABLE all_off)
consume_with_cmake(with_fetch_content -DKILN_URL=file://${WORK_DIR}/repository ${all_off}
                   -DKILN_WERROR=${WERROR}
                   -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=ON -DKILN_INSTALL=ON
                   -DCMAKE_INSTALL_LIBDIR=${LIBDIR} -DKILN_BOOST_INCLUDE_DIR=${BOOST_INCLUDE_DIR})

install_and_consume(with_fetch_content)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" major_and_minor ${VERSION})
run(${OBJDUMP} -p prefix/${LIBDIR}/libkiln.so)
string(REGEX MATCH "SONAME +([^\n]+)" line "${output}")
if(NOT CMAKE_MATCH_1 STREQUAL "libkiln.so.${major_and_minor}")
    message(FATAL_ERROR "libkiln.so ${VERSION} has the soname \"${CMAKE_MATCH_1}\"")
endif()
if(output MATCHES "NEEDED +(lib(lapack|openblas|png|zip)[^\n]*)")
    message(FATAL_ERROR "libkiln.so needs ${CMAKE_MATCH_1}, which was left out")
endif()
