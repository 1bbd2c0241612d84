snugc_stage(graph SOURCES constant.cc graph.cc USES base)
