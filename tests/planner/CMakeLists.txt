snugc_test(planner SOURCES budget_test.cc flash_test.cc hierarchy_test.cc savings_test.cc USES compiler test_support)
