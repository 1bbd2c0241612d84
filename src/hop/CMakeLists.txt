snugc_stage(hop COLD USES rewrite simplify)
