snugc_stage(lower USES target)
