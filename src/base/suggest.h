// Guesses at what a mistyped name was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// " (did you mean 'NAME'?)", or nothing. It goes straight after the mistyped name in a message.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

}  // namespace snugc
