snugc_stage(planner
  SOURCES allocate.cc cascade.cc cuts.cc design.cc estimator.cc grow.cc place.cc planner.cc schedule.cc search.cc
          section.cc shrink.cc
  USES plan alloc)
