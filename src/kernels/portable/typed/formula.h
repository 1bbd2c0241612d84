// One step of arithmetic as C text. The loops of loops.h make a kernel of it, so each pair of an operator
// and a type needs no file of its own, and a model gets only those that it uses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/layers.h"

namespace snugc::portable {

// A constant that a formula names, and that each layer's parameters give.
struct Setting {
  std::string type;
  Field field;
};

// Its operands are a, b and c. Each is a float, an int64_t or an int32_t, and a boolean is 0 or 1.
struct Formula {
  std::string name;                // equal names and types mean equal text
  std::string result;              // an expression, which is cast to the output's type
  int64_t instructions = 1;        // on a Cortex-M4, without the loop
  std::vector<std::string> steps;  // statements that come before the result
  std::vector<Setting> settings;
  std::vector<std::string> needs;  // runtime sources
  Constant table;                  // which the text calls `table`
  DType table_type = DType::int16;
  bool is_in_lanes = false;  // its operands and its result are snug_lanes
  int64_t divisions = 0;     // among its instructions
};

// For a Binary, Unary, Lookup, Select, Convert, Cast or Broadcast. A formula that needs an element's
// position has `row`, `length` and `i`.
Formula formula_of(const Graph& graph, const Node& node);

// A Mean or a Reduce. `step` takes a total and a value to the next total, and `finish` a total to the result.
struct FoldFormulas {
  DType total_type;
  std::string start;
  Formula step;
  Formula finish;
};
FoldFormulas fold_formulas_of(const Operation& operation);

// For a total and a value of one type.
Formula sum_formula(DType type);

// The type of an operand.
std::string operand_type(DType type);

}  // namespace snugc::portable
