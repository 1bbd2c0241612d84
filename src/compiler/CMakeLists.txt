snugc_stage(compiler SOURCES compiler.cc output.cc USES simplify lower planner verify report)
