snugc_stage(simplify USES ops)
