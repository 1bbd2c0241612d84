#include "import/options.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace snugc {

void add_shape(ImportOptions& options, std::string_view argument) {
  const auto expect = [&](bool holds) {
    if (!holds) fail(Fault::invalid, "--shape takes NAME=1x3x224x224, not '{}'", printable(argument));
  };
  const size_t equals = argument.rfind('=');
  expect(equals != std::string_view::npos);
  Shape shape;
  const char* const end = argument.data() + argument.size();
  for (const char* next = &argument[equals]; next != end;) {
    expect(shape.empty() || *next == 'x' || *next == 'X' || *next == ',');
    int32_t extent = 0;
    next = std::from_chars(next + 1, end, extent).ptr;
    expect(extent > 0);
    shape.push_back(extent);
  }
  const std::string name(argument.substr(0, equals));
  if (!options.shapes.emplace(name, shape).second)
    fail(Fault::invalid, "--shape names '{}' twice", printable(name));
}

void check_shape_names(const ImportOptions& options, const std::vector<std::string>& input_names) {
  for (const auto& [name, shape] : options.shapes) {
    if (std::ranges::count(input_names, name) > 0) continue;
    fail(Fault::invalid, "--shape names '{}', but the model's inputs are '{}'", printable(name),
         printable(join(input_names, "', '")));
  }
}

void ask_for_shapes(const std::vector<std::string>& flags) {
  if (!flags.empty())
    fail(Fault::invalid, "its inputs have free axes, and snugc needs their sizes: pass {}", join(flags, " "));
}

std::optional<Shape> given_shape(const ImportOptions& options, const std::string& name,
                                 const Shape& declared) {
  const auto given = options.shapes.find(name);
  if (given == options.shapes.end()) return std::nullopt;
  const auto allows = [](int64_t fixed, int64_t extent) { return fixed < 0 || fixed == extent; };
  if (!std::ranges::equal(declared, given->second, allows)) {
    fail(Fault::invalid, "--shape makes '{}' {}, but the model declares {}", printable(name),
         to_text(given->second), replace_all(to_text(declared), "-1", "?"));
  }
  return given->second;
}

}  // namespace snugc
