// Branches, loops and custom operators. Each takes whole tensors, so no cascade crosses it.
#include "lower/builder.h"

namespace snugc {
namespace {

void write_control(Builder& builder, const Graph& first, const Graph& second) {
  const ControlLayer layer{builder.operation(),
                           record_offsets(builder.graph, builder.node),
                           {builder.function_for(first), builder.function_for(second)}};
  builder.write_outputs({.inputs = builder.read_whole_inputs(), .kernels = builder.kernels_for(layer)});
}

}  // namespace

void lower_op(Builder& builder, const If& op) { write_control(builder, *op.then_branch, *op.else_branch); }

void lower_op(Builder& builder, const While& op) { write_control(builder, *op.condition, *op.body); }

void lower_op(Builder& builder, const Custom& /*op*/) {
  const CustomLayer layer{builder.operation(), record_offsets(builder.graph, builder.node)};
  builder.write_outputs({.inputs = builder.read_whole_inputs(), .kernels = builder.kernels_for(layer)});
}

}  // namespace snugc
