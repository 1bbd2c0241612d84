snugc_stage(plan SOURCES plan.cc USES program)
