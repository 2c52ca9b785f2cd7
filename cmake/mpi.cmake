# The optional library kiln::mpi. It is a target of its own, so that plain kiln never links MPI.
option(KILN_WITH_MPI "Build kiln::mpi, if MPI is installed" ON)
if(KILN_WITH_MPI)
    find_package(MPI 3.1 QUIET COMPONENTS CXX)
endif()
if(NOT KILN_WITH_MPI OR NOT MPI_CXX_FOUND)
    message(STATUS "kiln::mpi is left out: it needs KILN_WITH_MPI and MPI (Debian's libopenmpi-dev)")
    return()
endif()

file(GLOB mpi_sources CONFIGURE_DEPENDS src/mpi/*.cpp)
add_library(kiln_mpi ${mpi_sources})
add_library(kiln::mpi ALIAS kiln_mpi)
target_include_directories(kiln_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kiln_mpi PUBLIC kiln::kiln MPI::MPI_CXX)
set_target_properties(kiln_mpi PROPERTIES
    EXPORT_NAME mpi
    POSITION_INDEPENDENT_CODE ON
    INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
kiln_set_warnings(kiln_mpi)
kiln_unite_by_folder(kiln_mpi)

if(KILN_INSTALL)
    install(TARGETS kiln_mpi EXPORT kiln-mpi-targets LIBRARY COMPONENT mpi ARCHIVE COMPONENT mpi)
    install(EXPORT kiln-mpi-targets NAMESPACE kiln:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/kiln
            COMPONENT mpi)

    list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
    list(JOIN mpi_cflags " " mpi_cflags)
    list(JOIN MPI_CXX_LIBRARIES " " mpi_libs)
    configure_file(cmake/kiln-mpi.pc.in kiln-mpi.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/kiln-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
            COMPONENT mpi)
endif()

# Sets `variable` to a command that starts the program after it on `ranks` ranks of this machine.
# The settings let Open MPI run as root, on fewer cores than ranks, and with no network.
function(kiln_mpi_launcher variable ranks)
    set(${variable} ${CMAKE_COMMAND} -E env
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
        OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm
        OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
        OMPI_MCA_odls_base_sigkill_timeout=0
        LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/test/mpi/leaks.supp:print_suppressions=0
        ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} PARENT_SCOPE)
endfunction()
