snugc_stage(program USES graph timing ethos)
