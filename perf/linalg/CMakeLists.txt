# These two measure kiln against the library that it calls.
if(kiln_has_clblast)
    kiln_add_perf(matmul matmul.cpp)
    target_include_directories(perf_matmul SYSTEM PRIVATE ${KILN_CLBLAST_INCLUDE_DIR})
    target_link_libraries(perf_matmul PRIVATE ${KILN_CLBLAST_LIBRARY})
endif()
if(kiln_has_vkfft)
    kiln_add_perf(fft fft.cpp with_vkfft.cpp)
    target_include_directories(perf_fft SYSTEM PRIVATE ${KILN_VKFFT_INCLUDE_DIR})
    set_source_files_properties(with_vkfft.cpp PROPERTIES COMPILE_OPTIONS "${kiln_vkfft_options}")
endif()

add_executable(linalg_worker worker.cpp)
target_link_libraries(linalg_worker PRIVATE kiln::kiln)
kiln_set_warnings(linalg_worker)

# The benchmark is factorizations.py, so perf_linalg only tells it where kiln's side is.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_linalg
     CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/factorizations.py' '$<TARGET_FILE:linalg_worker>' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(perf_linalg DEPENDS linalg_worker)
add_dependencies(kiln_perf perf_linalg)
