# Most of the time that a source file takes goes into the headers and templates that its neighbours
# need too. A compiler cache does better with single files, so naming one turns this off.
set(kiln_unity_default ON)
if(CMAKE_CXX_COMPILER_LAUNCHER)
    set(kiln_unity_default OFF)
endif()
option(KILN_UNITY_BUILD "Compile each folder's files together, and precompile the tests' headers"
       ${kiln_unity_default})

# Compiles the target's sources as one unit for each folder. CMake leaves out a file that has
# options of its own.
function(kiln_unite_by_folder target)
    if(NOT KILN_UNITY_BUILD)
        return()
    endif()
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
        cmake_path(GET path PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # g++ takes an included source file for a header, whose classes should hold no private types.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
