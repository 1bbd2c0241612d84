// Colour for text on a terminal. It is off until a program turns it on, so a library's caller gets plain
// text.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace snugc {

enum class Style { heading, faint, name, good, warning, error };

// Whether the stream is a terminal that can show colour, and NO_COLOR is unset or empty.
bool wants_colour(std::FILE* stream);
void use_colour(bool on);

std::string styled(Style style, std::string_view text);
std::string unstyled(std::string_view text);

// The columns that the text takes on a terminal, at one for each character.
size_t columns_of(std::string_view text);

}  // namespace snugc
