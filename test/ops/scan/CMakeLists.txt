kiln_add_library_test(scan)
