snugc_stage(rewrite COLD USES ops)
