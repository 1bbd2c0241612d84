// One instruction of a routine, with what can be known of it before it runs.
#pragma once

#include <string>
#include <string_view>

#include "timing/instruction.h"

namespace snugc::thumb {

// Nothing writes the weights, and only sp points into a frame.
enum class Region : uint8_t { rows, weights, frame };

struct Line {
  std::string mnemonic;
  std::string arguments;
  std::string comment;  // goes before it
  timing::Instruction instruction;
  timing::Event event;  // the usual one: a pointer is aligned, and only a conditional jump forward fails
  Region region = Region::rows;
  int64_t moved_bytes = 0;
  int governs = 0;  // so many after an IT or a VPST

  bool ends_block() const;
};

// `plain` is `arguments` with each register under its own name. A pointer whose given name has "weights" in
// it reads weights.
Line describe(std::string_view mnemonic, std::string_view arguments, std::string_view plain,
              bool is_conditional);

}  // namespace snugc::thumb
