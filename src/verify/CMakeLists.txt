snugc_stage(verify USES plan)
