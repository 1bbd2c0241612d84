snugc_stage(lower USES kernels)
