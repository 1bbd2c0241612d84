// ZigZag's workload files.
#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "explore/workload.h"

namespace snugc::estimate {
namespace {

constexpr int64_t most_macs = int64_t{1} << 48;
constexpr int64_t most_bits = 1024;
constexpr size_t most_characters = 400;
constexpr size_t most_layers = 100'000;

std::vector<Yaml> optional_items(const Yaml& map, const char* key) {
  const Yaml* value = map.find(key);
  return value == nullptr || value->kind == Yaml::Kind::null ? std::vector<Yaml>() : value->items();
}

std::string formula_text(const Yaml& value) {
  if (value.text().size() > most_characters)
    value.refuse(fmt::format("it is longer than the limit of {} characters", most_characters));
  return replace_all(to_upper(value.text()), " ", "");
}

std::vector<Loop> read_loops(const Yaml& entry) {
  const std::vector<Yaml>&names = entry.at("loop_dims").items(), &sizes = entry.at("loop_sizes").items();
  if (names.empty() || names.size() > most_loops)
    entry.at("loop_dims").refuse(fmt::format("there must be 1 to {}", most_loops));
  if (names.size() != sizes.size())
    entry.at("loop_sizes").refuse(fmt::format("there are {} loops", names.size()));
  Nest nest;
  for (size_t index = 0; index < names.size(); ++index) {
    if (nest.find_loop(to_upper(names[index].text())) >= 0) names[index].refuse("it is named twice");
    nest.loops.push_back({to_upper(names[index].text()),
                          sizes[index].integer(1, std::min(most_size, most_macs / nest.macs()))});
  }
  return nest.loops;
}

struct Axis {
  Relation relation;
  std::optional<int64_t> pad;  // before it
};

std::map<std::string, Axis> read_axes(const Yaml& entry, const Nest& nest) {
  static const std::regex form(R"((\w+)=(?:(\d{1,4})\*)?(\w+)\+(?:(\d{1,4})\*)?(\w+))");
  std::map<std::string, Axis> axes;
  for (const Yaml& item : optional_items(entry, "dimension_relations")) {
    const std::string text = formula_text(item);
    std::smatch parts;
    if (!std::regex_match(text, parts, form))
      item.refuse(fmt::format("expected the form ix=2*ox+1*fx, not '{}'", printable(item.text())));
    const auto factor = [&](int part) { return parts[part].matched ? std::stoll(parts[part]) : 1; };
    Relation relation{nest.find_loop(parts[3]), factor(2), nest.find_loop(parts[5]), factor(4)};
    if (relation.position_loop < 0 || relation.tap_loop < 0 || relation.position_loop == relation.tap_loop)
      item.refuse("it must name two of loop_dims");
    if (relation.stride == 0 || relation.dilation == 0) item.refuse("a factor cannot be 0");
    relation.extent =
        relation.touched(nest.loops[relation.position_loop].size, nest.loops[relation.tap_loop].size);
    axes[parts[1]] = {relation};
  }
  const std::vector<Yaml> names = optional_items(entry, "pr_loop_dims"),
                          sizes = optional_items(entry, "pr_loop_sizes"),
                          pads = optional_items(entry, "padding");
  for (const char* key : {"pr_loop_sizes", "padding"}) {
    const size_t count = optional_items(entry, key).size();
    if (count != 0 && count != names.size())
      entry.at(key).refuse("it needs one item for each of pr_loop_dims");
  }
  for (size_t index = 0; index < names.size(); ++index) {
    const auto axis = axes.find(to_upper(names[index].text()));
    if (axis == axes.end()) names[index].refuse("no dimension_relations defines it");
    int64_t& extent = axis->second.relation.extent;
    if (!pads.empty()) {
      if (pads[index].items().size() != 2) pads[index].refuse("each item is a pair");
      axis->second.pad = pads[index].items()[0].integer(0, extent - 1);
      extent -= *axis->second.pad;
      extent -= pads[index].items()[1].integer(0, extent - 1);
    }
    if (!sizes.empty()) extent = sizes[index].integer(1, most_size);
  }
  return axes;
}

void read_operands(const Yaml& entry, const std::map<std::string, Axis>& axes, Nest& nest) {
  static const std::regex whole(R"(\w+(\[\w+\])*\+?=\w+(\[\w+\])*([*+]\w+(\[\w+\])*)?)"),
      word(R"((\[?)(\w+))");
  const Yaml& equation = entry.at("equation");
  const std::string text = replace_all(formula_text(equation), "[]", "");  // as after a scalar
  if (!std::regex_match(text, whole))
    equation.refuse("expected an output and one or two inputs, as in O[d][k]+=I[d][c]*W[c][k]");
  const Yaml& precision = entry.at("operand_precision");
  for (std::sregex_iterator part(text.begin(), text.end(), word), end; part != end; ++part) {
    const std::string name = (*part)[2];
    if ((*part)[1].length() == 0) {
      if (std::ranges::count(nest.operands, name, &Operand::name) > 0)
        equation.refuse(fmt::format("{} stands in it twice", name));
      nest.operands.push_back(
          {.name = name, .bits = precision.at(name).integer(nest.operands.empty() ? 1 : 0, most_bits)});
    } else if (nest.find_loop(name) >= 0) {
      nest.operands.back().relevant |= 1U << nest.find_loop(name);
    } else if (axes.contains(name) && nest.operands.size() > 1 && nest.operands.back().relations.size() < 3) {
      nest.operands.back().relations.push_back(axes.at(name).relation);
    } else {
      equation.refuse(fmt::format(
          "{} is not in loop_dims, nor an axis of an input that dimension_relations defines", name));
    }
  }
  const Yaml* final_bits = precision.find("O_final");
  nest.final_bits = final_bits != nullptr ? final_bits->integer(1, most_bits) : nest.operands[0].bits;
}

// Unstated padding is taken to be even.
std::optional<WindowAxis> window_of(const Layer& layer, const Operand& operand,
                                    const std::map<std::string, Axis>& axes, int64_t rows) {
  if (layer.row_loop < 0) return std::nullopt;
  const int64_t own_rows = layer.nest.loops[layer.row_loop].size;
  if ((operand.relevant >> layer.row_loop & 1) != 0 && rows == own_rows) return WindowAxis{};
  for (const auto& [name, axis] : axes) {
    const Relation& relation = axis.relation;
    if (relation.position_loop != layer.row_loop || std::ranges::count(operand.relations, relation) == 0)
      continue;
    const int64_t taps = layer.nest.loops[relation.tap_loop].size,
                  span = (own_rows - 1) * relation.stride + (taps - 1) * relation.dilation + 1;
    if (span >= most_size || span + relation.stride <= rows ||
        (own_rows - 1) * relation.stride >= rows + taps)
      break;
    return WindowAxis{static_cast<int>(taps), static_cast<int>(relation.stride),
                      static_cast<int>(relation.dilation),
                      static_cast<int>(axis.pad.value_or(std::max<int64_t>(span - rows, 0) / 2))};
  }
  return std::nullopt;
}

Tensor tensor_of(std::string name, const Nest& nest, const Operand& operand, int64_t bits, int64_t rows) {
  const double elements = std::min(operand.footprint(nest.sizes()), static_cast<double>(most_macs));
  return {std::move(name), rows,
          std::max<int64_t>(ceil_div(static_cast<int64_t>(elements) * bits, 8 * rows), 1)};
}

}  // namespace

Workload read_workload(const Yaml& root) {
  Workload workload;
  if (root.items().empty() || root.items().size() > most_layers)
    root.refuse(fmt::format("there must be 1 to {} layers", most_layers));
  std::map<int64_t, int> outputs;  // by id
  for (const Yaml& entry : root.items()) {
    entry.allow_only({"id", "name", "operator_type", "equation", "dimension_relations", "loop_dims",
                      "loop_sizes", "operand_precision", "operand_source", "pr_loop_dims", "pr_loop_sizes",
                      "padding"});
    const int64_t id = entry.at("id").integer(0, most_size);
    if (outputs.contains(id)) entry.at("id").refuse("an earlier layer has it");
    const Yaml* name = entry.find("name");
    Layer layer{name != nullptr && name->kind != Yaml::Kind::null ? name->text() : fmt::format("Layer{}", id),
                entry.at("operator_type").text(),
                {read_loops(entry)}};
    Nest& nest = layer.nest;
    const std::map<std::string, Axis> axes = read_axes(entry, nest);
    read_operands(entry, axes, nest);
    const int rows = nest.find_loop("OY"), batch = nest.find_loop("B");
    if (rows >= 0 && (nest.operands[0].relevant >> rows & 1) != 0 &&
        (batch < 0 || nest.loops[batch].size == 1))
      layer.row_loop = rows;

    layer.reads.resize(nest.operands.size());
    for (size_t index = 1; index < nest.operands.size(); ++index) {
      const Operand& operand = nest.operands[index];
      const Yaml* sources = entry.find("operand_source");
      const Yaml* source = sources != nullptr ? sources->find(operand.name) : nullptr;
      const int64_t maker = source != nullptr ? source->integer(0, most_size) : id;
      if (maker != id && !outputs.contains(maker))
        source->refuse(fmt::format("no earlier layer has the id {}", maker));
      if (maker != id) {
        Tensor& tensor = workload.tensors[outputs[maker]];
        tensor.is_output = false;
        layer.reads[index] = {{outputs[maker], window_of(layer, operand, axes, tensor.rows)}};
      } else if (operand.name != "W") {
        layer.reads[index] = {{static_cast<int>(workload.tensors.size())}};
        workload.tensors.push_back(
            tensor_of(layer.name + "." + operand.name, nest, operand, operand.bits, 1));
      }
    }
    layer.output = outputs[id] = static_cast<int>(workload.tensors.size());
    workload.tensors.push_back(tensor_of(layer.name, nest, nest.operands[0], nest.final_bits,
                                         layer.row_loop < 0 ? 1 : nest.loops[rows].size));
    workload.tensors.back().is_output = true;
    workload.layers.push_back(std::move(layer));
  }
  return workload;
}

}  // namespace snugc::estimate
