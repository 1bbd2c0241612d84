snugc_stage(timing USES base)
