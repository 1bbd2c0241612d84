#pragma once

#include <string>

#include "program/kernel.h"

namespace snugc::thumb {

// The source's assembly as C, in which a routine is a naked function. It keeps to what the inline assemblers
// of IAR, Arm Compiler 6, GCC and clang all take: no directive, no alias of a register, no numbered label and
// no operand left out. Throws Fault::invalid for the assembly of another instruction set.
std::string inline_assembly(const Source& source);

}  // namespace snugc::thumb
