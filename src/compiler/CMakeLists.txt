snugc_stage(compiler USES simplify lower planner verify report)
