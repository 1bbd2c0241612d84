#include "fuzz/parts.h"

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "support/graph_builder.h"

namespace snugc {

std::string_view take_part(std::string_view& input, std::string_view separator) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(part.size() + separator.size(), input.size()));
  return part;
}

SharedBytes copy_of(std::string_view input) {
  const auto bytes = std::make_shared<const Bytes>(input.begin(), input.end());
  return {*bytes, bytes};
}

std::filesystem::path scratch_path(std::string_view name) {
  static const TemporaryDirectory folder;
  return folder.path() / name;
}

std::string saved_as(std::string_view name, std::string_view input) {
  const std::filesystem::path path = scratch_path(name);
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << input;
  return path.string();
}

size_t choice_for(std::string_view input) { return std::hash<std::string_view>()(input); }

bool is_accepted(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    // No byte of the input may reach a terminal as a control.
    const std::string message = replace_all(error.what(), "\n", " ");
    invariant(printable(message) == message, "a message is printable");
    return false;
  }
}

const Graph& small_network() {
  static const Graph graph = [] {
    GraphBuilder b;
    return b.finish({b.mean(b.conv(b.input({1, 4, 3, 2}), 4, {.size = {3, 3}}), {1, 2})});
  }();
  return graph;
}

void compile_and_emit(const Graph& graph, const CompileOptions& options) {
  const Compilation compilation = compile(graph, options);
  for (const GeneratedFile& file : emit_c(compilation.module())) text_of(file);
}

}  // namespace snugc
