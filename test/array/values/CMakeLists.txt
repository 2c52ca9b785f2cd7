kiln_add_test(preserving)
kiln_add_test(named_values)
kiln_add_test(cost_of_laziness)
kiln_add_test(typed BOTH_FORMS)
