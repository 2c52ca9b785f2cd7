kiln_add_test(searching BOTH_FORMS)
