snugc_stage(ethos USES graph)
