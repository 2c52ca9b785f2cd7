# VkFFT computes the Fourier transforms. Without it, they throw an error that names its package.
option(KILN_WITH_VKFFT "Use VkFFT, if it is installed" ON)
set(kiln_has_vkfft FALSE)
if(NOT KILN_WITH_VKFFT)
    return()
endif()

find_path(KILN_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT DOC "VkFFT's header")
if(NOT KILN_VKFFT_INCLUDE_DIR)
    message(STATUS "kiln: no VkFFT (libvkfft-dev), so the transforms of kiln::fft will throw")
    return()
endif()

set(kiln_has_vkfft TRUE)
target_include_directories(kiln SYSTEM PRIVATE ${KILN_VKFFT_INCLUDE_DIR})
# The header is 33,000 lines that mostly print kernels. Optimising or instrumenting them takes
# minutes, and gains nothing beside the time that the driver needs to compile what they print.
set(kiln_vkfft_options -O0 -g0 -fno-sanitize=all -U_FORTIFY_SOURCE -w)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/ops/fft/vkfft.cpp TARGET_DIRECTORY kiln PROPERTIES
    COMPILE_DEFINITIONS KILN_WITH_VKFFT COMPILE_OPTIONS "${kiln_vkfft_options}")
