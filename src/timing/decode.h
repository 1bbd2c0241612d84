#pragma once

#include <string_view>

#include "timing/instruction.h"

namespace snugc::timing {

// Reads unified assembly, as a person or objdump writes it, with registers under their own names. The caller
// knows the address and the width. `is_conditional` says that an IT governs it.
Instruction decode(std::string_view mnemonic, std::string_view arguments, bool is_conditional);

// Whether it starts with one of the prefixes, which spaces separate. One that ends in $ must be all of it.
bool is_among(std::string_view name, std::string_view prefixes);

}  // namespace snugc::timing
