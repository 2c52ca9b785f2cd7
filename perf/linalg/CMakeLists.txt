# It measures kiln against the library that it calls.
if(kiln_has_vkfft)
    kiln_add_perf(fft fft.cpp with_vkfft.cpp)
    target_include_directories(perf_fft SYSTEM PRIVATE ${KILN_VKFFT_INCLUDE_DIR})
    set_source_files_properties(with_vkfft.cpp PROPERTIES COMPILE_OPTIONS "${kiln_vkfft_options}")
endif()

add_executable(linalg_worker worker.cpp)
target_link_libraries(linalg_worker PRIVATE kiln::kiln)
kiln_add_perf_script(linalg factorizations.py linalg_worker)
