snugc_stage(lower
  SOURCES builder.cc conv.cc elementwise.cc lower.cc movement.cc reduce.cc resize.cc rows.cc softmax.cc walk.cc
  USES kernels)
