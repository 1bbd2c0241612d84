snugc_stage(lower
  SOURCES alternatives.cc builder.cc conv.cc elementwise.cc lower.cc movement.cc reduce.cc resize.cc rows.cc
          softmax.cc strips.cc walk.cc
  USES kernels)
