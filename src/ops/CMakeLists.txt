snugc_stage(ops
  SOURCES binary.cc checks.cc convert.cc fixed_point.cc interpreter.cc linear.cc mean.cc movement.cc ops.cc
          pool.cc resize.cc rewrite.cc softmax.cc strided.cc text.cc transcendental.cc unary.cc
  USES graph)
