kiln_add_test(function BOTH_FORMS)
kiln_add_test(kernel)
