kiln_add_test(planner INTERNAL)
