// Small pieces of C source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "program/parameter.h"

namespace snugc {

// Text from a model, made harmless inside /* */ and cut to a readable length.
std::string comment_text(std::string_view text);

// Replaces the prefixes snug_ and SNUG_. Text from a model must not pass through it.
std::string with_prefix(std::string code, const std::string& module_name);

// A parameter as a C initialiser, and each field as `.name = value`.
std::string initializer(const Parameter& parameter);
std::vector<std::string> initializers(const Fields& fields);

// Comma-separated, in indented lines of bounded width.
std::string wrapped(const std::vector<std::string>& items, int indent = 4);

// The narrowest unsigned type that holds `most`.
struct UnsignedType {
  std::string name;
  int64_t bytes = 0;
};
UnsignedType unsigned_type_for(int64_t most);

}  // namespace snugc
