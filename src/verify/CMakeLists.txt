snugc_stage(verify SOURCES verify.cc USES plan)
