snugc_test(alloc SOURCES alloc_test.cc csv_test.cc exact_test.cc instances.cc validate_test.cc USES alloc)
