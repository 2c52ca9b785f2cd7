kiln_add_test(matmul BOTH_FORMS)
kiln_simulate(matmul partial_tiles_stay_inside_their_arrays gpu)
kiln_simulate(matmul partial_tiles_stay_inside_their_arrays cpu)

kiln_add_test(fused_products BOTH_FORMS)
kiln_simulate(fused_products arithmetic_before_and_after_a_small_product gpu)

if(kiln_has_lapack)
    kiln_add_test(host_blas)
endif()

kiln_add_test(odeint)
