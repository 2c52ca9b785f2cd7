file(GLOB_RECURSE snippet_files CONFIGURE_DEPENDS *.cl)
add_custom_command(
    OUTPUT kiln_snippets.inc
    COMMAND ${CMAKE_COMMAND} -DINPUT_DIR=${CMAKE_CURRENT_SOURCE_DIR}
            -DOUTPUT=kiln_snippets.inc -P ${PROJECT_SOURCE_DIR}/cmake/embed_snippets.cmake
    DEPENDS ${snippet_files} ${PROJECT_SOURCE_DIR}/cmake/embed_snippets.cmake
    VERBATIM)
# A target of its own, so that linting can make it without building the library.
add_custom_target(kiln_snippets DEPENDS kiln_snippets.inc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tool/[^/]*$")
list(FILTER sources EXCLUDE REGEX "/src/mpi/[^/]*$") # cmake/mpi.cmake builds those.
add_library(kiln ${sources} kiln_snippets.inc)
add_dependencies(kiln kiln_snippets)
add_library(kiln::kiln ALIAS kiln)

target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(kiln SYSTEM PRIVATE ${KILN_BOOST_INCLUDE_DIR})
target_compile_definitions(kiln PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(kiln PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
# Calls inside the library stay direct, although it is position-independent.
target_compile_options(kiln PRIVATE -fno-semantic-interposition)
set_target_properties(kiln PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
kiln_set_warnings(kiln)
kiln_unite_by_folder(kiln)
# An edit of a .cl file then compiles nothing else.
set_source_files_properties(codegen/snippets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(PROJECT_IS_TOP_LEVEL OR KILN_INSTALL)
    add_subdirectory(tool)
endif()
