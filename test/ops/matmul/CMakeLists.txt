kiln_add_test(matmul BOTH_FORMS)
kiln_simulate(matmul partial_tiles_stay_inside_their_arrays gpu)
kiln_simulate(matmul partial_tiles_stay_inside_their_arrays cpu)

# Only the GPU form calls CLBlast.
if(kiln_has_clblast)
    kiln_add_test(clblast)
    set_tests_properties(clblast PROPERTIES COST 100)
endif()

if(kiln_has_lapack)
    kiln_add_test(host_blas)
endif()

kiln_add_test(odeint)
