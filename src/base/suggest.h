// Guesses at what a mistyped name was meant to be.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// The name that is a few slips of the keyboard from `typed`, or that `typed` is a part of. Letter case and
// the choice of '-' or '_' do not count. Of equally close names, the first is taken.
std::optional<std::string> closest_name(std::string_view typed, const std::vector<std::string>& names);

// " (did you mean 'NAME'?)", or nothing. It goes straight after the mistyped name in a message.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

}  // namespace snugc
