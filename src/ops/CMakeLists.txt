snugc_stage(ops USES graph)
