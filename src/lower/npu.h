// What lowering does only for a target with an NPU.
#pragma once

#include "lower/builder.h"
#include "lower/lower.h"

namespace snugc {

// As a depthwise convolution whose weights are all 1. Returns whether the NPU takes it.
bool write_mean_on_npu(Builder& builder, const Mean& op);

// The NPU reads short pixels slowly from the memory behind its SRAM, so the rows of an input are copied
// first.
void stage_input(Builder::Shared& shared, const Port& port, const LowerOptions& options);

// Once every task is known: settles each value's memory and layout, and then turns jobs into routines.
void tune_for_npu(Program& program, const LowerOptions& options);

}  // namespace snugc
