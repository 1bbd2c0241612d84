snugc_stage(plan USES program)
