// Generated C runs on a CPU of either byte order. Constants in C follow the compiler's; a file has its own.
#pragma once

#include <string>

#include "emit/emit.h"

namespace snugc {

// Whether the byte order changes any constant.
bool has_words(const Module& module);

// For NAME_kernels.h: SNUG_BY_ORDER(little, big) if anything uses it, or the check that a file suits the CPU.
std::string byte_order_macros(const Module& module);

// The C for an offset among the constants, which may have a twin.
std::string constant_offset(const Module& module, int64_t offset_bytes);

// As a file for the module's CPU holds it.
Constant as_stored(const Module& module, const Constant& constant);

}  // namespace snugc
