// A state's next value is written over its last one, so every reader of a row must have run by then. The
// planner may run tasks in any order that their operands allow, and so it is operands that must say that.
//
// Nodes first read a copy of the state. At the end, the copy is dropped wherever the next value already
// depends on all its readers, as a sliding window's does (history.h has a quicker way for most of those):
//
//   joined = concat(state, input)      row r of `next` needs row r + 1 of `joined`, which is made after
//   next = joined[1:]                  row r of `state` is read for the last time
#pragma once

#include "lower/builder.h"

namespace snugc {

// Before any node is lowered.
void open_states(Builder::Shared& shared);

// After the outputs and the alternatives. With `separate_outputs`, no output doubles as a state.
void close_states(Builder::Shared& shared, bool separate_outputs);

// No maker of `waiting` will begin before `awaited` is whole.
void wait_for(Program& program, ValueId waiting, ValueId awaited);

}  // namespace snugc
