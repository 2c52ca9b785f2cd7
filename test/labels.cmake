# The labels that choose among the tests, each with patterns for whole names.

# These take more than about ten seconds on one core with PoCL, most of it in a compiler.
# `./dev test` leaves them out, and `./dev test --all` does not.
set(kiln_slow_tests
    "(batch|matmul|reduction_(fusion|layouts|values)|resident|scan|searching|sorting)\\.gpu_form"
    "(fused_products|spoiled_arrays)\\.gpu_form|preserving"
    "(differential|function|graph|loops|nested|numpy_rules|products|programs|random_batches|scatter)\\..pu_form"
    "differential\\.names|disk_cache|everyday|explanations|fft|half_and_complex|injection|limits"
    "manipulation|numpy_results|odeint|progress|splitting\\..pu_form"
    "distributions|filters\\..pu_form|sparse\\..*|with_scipy\\..*"
    "(linalg_rules|linear_systems|spectra)\\..pu_form|linalg_programs|linalg\\.with_numpy"
    "numpy\\.(any_integer|bools_and_unsigned\\.cpu_form|complex_numbers|creation|floats.*|weak_scalars)"
    "drivers\\..*|mpi\\.(installed|ranks_.)|package\\.(archive|debian|fetched)"
    # The tests in the simulator run together, as the last one checks them all.
    ".*(oclgrind|groups_of_12).*")

# The preset `sanitize` leaves these out. The sanitizers slow the driver's compiler, and cannot see
# into it or into a kernel.
set(kiln_unsanitized_tests
    # Their time goes into other programs, except that `memory` cannot run under a sanitizer.
    "(drivers|headers|misuse|package|structure)\\..*|mpi\\.(installed|refusals_give_advice)"
    ".*(oclgrind|spellings_compile).*|memory"
    # Each of these runs under the sanitizers in its CPU form, and some in groups of 12 too.
    "(differential|filters|function|fused_products|linalg_rules|linear_systems|loops)\\.gpu_form"
    "(matmul|nested|products|programs|reduction_(fusion|values)|scan|searching)\\.gpu_form"
    "(sorting|sparse|spectra|spoiled_arrays|with_scipy)\\.gpu_form"
    # These compile many kernels to check their values, with host code that other tests run too.
    "everyday|linalg_programs|linalg\\.with_numpy|numpy\\.(floats.*|complex_numbers|weak_scalars)")

function(kiln_label_test name)
    set(labels sanitized)
    foreach(label IN ITEMS slow unsanitized)
        foreach(pattern IN LISTS kiln_${label}_tests)
            if(name MATCHES "^(${pattern})$")
                list(APPEND labels ${label})
                break()
            endif()
        endforeach()
    endforeach()
    # The preset asks for a label, because ctest cannot exclude either of two.
    if(unsanitized IN_LIST labels)
        list(REMOVE_ITEM labels sanitized)
    endif()
    set_tests_properties(${name} PROPERTIES LABELS "${labels}")
endfunction()
