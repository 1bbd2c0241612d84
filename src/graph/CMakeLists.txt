snugc_stage(graph USES base)
