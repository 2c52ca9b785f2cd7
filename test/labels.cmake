# The labels that choose among the tests, each with patterns for whole names. They are cached so
# that the examples, in another folder, see them too.

# `./dev test` neither builds nor runs these, and `./dev test --all` does. Each takes several seconds
# with PoCL, most of it in the driver's compiler, or has a program that takes as long to build.
set(kiln_slow_tests
    "(batch|fused_products|gather|histogram|matmul|random|reading|reduction_.*|resident)\\.gpu_form"
    "(scan|sharing|sorting)\\.gpu_form"
    "(differential|function|graph|loops|nested|numpy_rules|products|programs|random_batches)\\..*"
    "(fused_products|reduction_fusion|scatter|searching|splitting|spoiled_arrays)\\..*"
    "applications|cost_of_laziness|disk_cache|everyday|explanations|fft|injection|limits"
    "(half_and_complex|manipulation|numpy_results)(\\..*)?|manipulation_types|preserving|progress"
    "arguments|compute.*|odeint|distributions|(filters|sparse|with_scipy)\\..*"
    "(linalg_rules|linear_systems|spectra)\\..*|linalg_programs|linalg\\.with_numpy"
    "(drivers|mpi|numpy|package)\\..*"
    # The tests in the simulator run together, as the last one checks them all.
    ".*(oclgrind|groups_of_12).*"
    CACHE INTERNAL "")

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
    "everyday|linalg_programs|linalg\\.with_numpy|numpy\\.(floats.*|complex_numbers.*|weak_scalars)"
    CACHE INTERNAL "")

# Labels the test `name`, and says whether it is slow.
function(kiln_label_test name is_slow)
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
    list(FILTER labels INCLUDE REGEX slow)
    set(${is_slow} ${labels} PARENT_SCOPE)
endfunction()
