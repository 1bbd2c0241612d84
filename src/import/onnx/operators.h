// The ONNX operators that snugc imports.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace snugc::onnx {

class Call;
struct Value;

constexpr int first_opset = 7;
constexpr int last_opset = 29;

// What an operator asks of the layout of images.
enum class Role { other, window, any_layout };

struct OperatorEntry {
  std::string_view name;  // after its domain and a dot, unless that is ONNX's own
  std::vector<Value> (*translate)(Call& call);
  // These two are shown to users. The types are those of the data, as opposed to indices and conditions.
  std::string_view types;
  std::string_view note;
  Role role = Role::other;
};

// In families, as the docs list them.
std::span<const OperatorEntry> operators();

// Null if snugc has none.
const OperatorEntry* find_operator(std::string_view name);

}  // namespace snugc::onnx
