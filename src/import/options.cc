#include "import/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "ops/elements.h"

namespace snugc {
namespace {

// A quantised tensor is given the real number.
std::optional<Bytes> element_in(std::string_view text, const Tensor& like) {
  const Tensor one{.type = like.type};
  const std::optional<float> real = number_in<float>(text);
  if (like.type == DType::float32)
    return real ? std::optional(generate_elements(one, [&](int64_t) { return *real; })) : std::nullopt;
  std::optional<int64_t> stored = number_in<int64_t>(text);
  if (like.type == DType::boolean && (text == "true" || text == "false")) stored = text == "true" ? 1 : 0;
  if (domain_of(like) == Domain::quantized) {
    if (!real || std::isnan(*real) || like.quantization.scales.size() > 1) return std::nullopt;
    stored =
        truncated(std::round(*real / like.quantization.scale()), DType::int32) + like.quantization.zero_point;
  }
  if (!stored) return std::nullopt;
  const Bytes bytes = generate_elements(one, [&](int64_t) { return *stored; });
  return integer_at(bytes, like.type, 0) == *stored ? std::optional(bytes) : std::nullopt;
}

}  // namespace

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

void add_constant(ImportOptions& options, std::string_view argument) {
  const size_t equals = argument.rfind('=');
  if (equals == std::string_view::npos)
    fail(Fault::invalid, "--constant takes NAME=16000, not '{}'", printable(argument));
  const std::string name(argument.substr(0, equals));
  if (!options.constants.emplace(name, argument.substr(equals + 1)).second)
    fail(Fault::invalid, "--constant names '{}' twice", printable(name));
}

std::optional<Constant> given_constant(const ImportOptions& options, const std::string& name,
                                       const Tensor& input) {
  const auto given = options.constants.find(name);
  if (given == options.constants.end()) return std::nullopt;
  Bytes bytes;
  for (const auto word : std::views::split(given->second, ',')) {
    const std::string text = to_lower(trimmed({word.begin(), word.end()}));
    const std::optional<Bytes> element = element_in(text, input);
    if (!element) {
      fail(Fault::invalid, "--constant gives '{}' the value '{}', which its type, {}, cannot hold",
           printable(name), printable(text), name_of(input.type));
    }
    bytes.insert(bytes.end(), element->begin(), element->end());
  }
  const int64_t count = std::ssize(bytes) / element_bytes(input.type);
  if (count == 1) return filled_constant(input.size_bytes(), std::move(bytes));
  if (count != element_count(input.shape)) {
    fail(Fault::invalid,
         "--constant gives '{}' {} values, but it is {}; give one for each element, or one for all",
         printable(name), count, to_text(input.shape));
  }
  return owned_constant(std::move(bytes));
}

void refuse_output_name(const std::string& name, const std::vector<std::string>& known) {
  fail(Fault::invalid, "--outputs names '{}'{}, but no operator makes such a tensor", printable(name),
       did_you_mean(name, known));
}

void check_input_names(const ImportOptions& options, const std::vector<std::string>& input_names) {
  const auto check = [&](std::string_view flag, const std::string& name) {
    if (std::ranges::count(input_names, name) > 0) return;
    fail(Fault::invalid, "{} names '{}', but the model's inputs are '{}'", flag, printable(name),
         printable(join(input_names, "', '")));
  };
  for (const auto& [name, shape] : options.shapes) check("--shape", name);
  for (const auto& [name, value] : options.constants) check("--constant", name);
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
