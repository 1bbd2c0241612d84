snugc_stage(alloc USES base)
