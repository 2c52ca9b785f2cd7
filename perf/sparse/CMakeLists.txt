# The matrices reach kiln as SciPy's archives.
if(NOT kiln_has_libzip)
    return()
endif()

add_executable(sparse_worker worker.cpp)
target_link_libraries(sparse_worker PRIVATE kiln::kiln)
kiln_add_perf_script(sparse compare.py sparse_worker)
