// Outputs that leave row by row, and an input that arrives at its own pace.
#pragma once

#include <optional>
#include <vector>

#include "lower/builder.h"
#include "lower/lower.h"

namespace snugc {

// For each of the graph's outputs, its port if it is streamed.
using SentOutputs = std::vector<std::optional<Port>>;

// Adds a task to send each output of this node that has rows. Coming directly after the node, the two can
// share a cascade however much of the model follows.
void send_outputs(Builder::Shared& shared, const Node& node, SentOutputs& sent);

// Of a program whose inputs are lowered. Nothing without a line rate.
std::optional<Pace> pace_of(const Builder::Shared& shared, const Target& target, const LowerOptions& options);

// The axis of a streamed port's rows, if they cut across its planes. Otherwise it is the first long one.
constexpr int planar_row_axis = 2;

}  // namespace snugc
