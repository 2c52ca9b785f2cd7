kiln_add_test(function BOTH_FORMS)
