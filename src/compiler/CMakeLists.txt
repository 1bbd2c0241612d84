snugc_stage(compiler USES simplify hop lower planner verify report)
snugc_headers(snugc_compiler PRIVATE xxhash.h)
