// The builtin operators that snugc imports.
#pragma once

#include <span>
#include <string_view>

#include "import/tflite/call.h"

namespace snugc::tflite {

struct BuiltinOperator {
  schema::Builtin code;
  void (*translate)(const Call& call);
  // These two are shown to users.
  std::string_view types;
  std::string_view note;
  bool has_one_output = true;
  std::string_view custom_name;  // of a custom operator that snugc has
};

// In families, as the docs list them.
std::span<const BuiltinOperator> builtin_operators();

// Throws Fault::unsupported if snugc has none.
const BuiltinOperator& find_builtin(const Operation& operation);

}  // namespace snugc::tflite
