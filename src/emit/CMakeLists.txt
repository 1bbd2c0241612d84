snugc_stage(emit USES plan)
