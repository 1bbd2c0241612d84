// What the files of the firmware share.
#pragma once

#include <string>
#include <string_view>

#include "board/firmware.h"

namespace snugc {

// A file of firmware/, with the module's prefix.
std::string firmware_text(const Module& module, std::string_view path);

// Any bytes, as a C string.
std::string string_literal(std::string_view text);

// Adds NAME_self_test.c.
void add_self_test(Firmware& firmware, const Compilation& model, const SelfTest& self_test);

}  // namespace snugc
