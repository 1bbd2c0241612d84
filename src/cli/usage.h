// Help, and answers to a mistyped call, made from the commands' data.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace snugc {

// "-o" and "--output". A value that has no flag has none.
std::vector<std::string> spellings_of(const Flag& flag);

// Lines are folded at `columns`.
std::string program_help(const std::vector<Command>& commands, size_t columns);
std::string command_help(const Command& command, size_t columns);

// Each of these throws Fault::invalid, with a guess at what was meant.
const Command& find_command(const std::vector<Command>& commands, const std::string& name);
void check_flags(const std::vector<Command>& commands, const Command& command,
                 std::span<const std::string> words);
// The value as the flag lists it, if it lists any.
std::string listed_choice(const Flag& flag, const std::string& value);

}  // namespace snugc
