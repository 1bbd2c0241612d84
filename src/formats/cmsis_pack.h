#pragma once

#include <string_view>
#include <vector>

#include "emit/emit.h"

namespace snugc {

// Throws Fault::invalid if no pack can have that name, or be for that CPU.
void check_pack(std::string_view name, const Cpu& cpu);

// snugc.NAME.pdsc, with one component of those files, which is offered to the devices that can run them.
GeneratedFile pack_description(const Module& module, const std::vector<GeneratedFile>& files);

}  // namespace snugc
