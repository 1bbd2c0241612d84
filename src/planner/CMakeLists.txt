snugc_stage(planner USES plan alloc)
