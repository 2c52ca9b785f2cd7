# CPack's settings: one archive with everything, and Debian packages. kiln::mpi has a Debian package
# of its own, so that installing kiln never installs MPI.
set(CPACK_GENERATOR TGZ)
find_program(KILN_DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(KILN_FILE file)
if(KILN_DPKG_SHLIBDEPS AND KILN_FILE)
    list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The kiln developers")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_FILE_NAME kiln-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# The shared libraries that the binaries load become dependencies by themselves.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/src)

set(CPACK_DEBIAN_KILN_PACKAGE_NAME kiln)
set(CPACK_DEBIAN_KILN_DESCRIPTION "The library, its headers and the kiln command.")
set(CPACK_DEBIAN_KILN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
# For <kiln/compute.hpp>, <kiln/odeint.hpp> and <kiln/boost_test.hpp>.
set(CPACK_DEBIAN_KILN_PACKAGE_SUGGESTS "libboost-dev, opencl-c-headers")

if(BUILD_SHARED_LIBS)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
else()
    # A user's program links what a static kiln calls.
    set(CPACK_DEBIAN_KILN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev")
    foreach(library IN ITEMS libpng libzip)
        if(kiln_has_${library})
            string(REGEX REPLACE "^lib" "" stem ${library})
            string(APPEND CPACK_DEBIAN_KILN_PACKAGE_DEPENDS ", lib${stem}-dev")
        endif()
    endforeach()
    if(kiln_has_lapack)
        string(APPEND CPACK_DEBIAN_KILN_PACKAGE_DEPENDS ", liblapacke-dev, libopenblas-dev")
    endif()
endif()

if(TARGET kiln_mpi)
    set(mpi_package libopenmpi-dev)
    if(MPI_CXX_LIBRARIES MATCHES mpich)
        set(mpi_package libmpich-dev)
    endif()
    set(CPACK_DEBIAN_MPI_PACKAGE_NAME kiln-mpi)
    set(CPACK_DEBIAN_MPI_DESCRIPTION "kiln's arrays, split over MPI ranks.")
    set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "kiln (= ${PROJECT_VERSION}), ${mpi_package}")
endif()

include(CPack)

# All that a package holds. CPack's own target would build the tests too.
add_custom_target(kiln_installed)
add_dependencies(kiln_installed kiln_command)
if(TARGET kiln_mpi)
    add_dependencies(kiln_installed kiln_mpi)
endif()
