snugc_stage(compiler USES simplify hop lower planner verify report)
