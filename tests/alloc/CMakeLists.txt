snugc_test(alloc SOURCES alloc_test.cc corpus_test.cc csv_test.cc exact_test.cc instances.cc
                         searches_test.cc validate_test.cc USES alloc)
