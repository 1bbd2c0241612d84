#include "import/import.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"
#include "hop/front_end.h"
#include "hop/window.h"
#include "import/model_file.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"
#include "rewrite/carry.h"
#include "rewrite/ports.h"
#include "rewrite/scans.h"

namespace snugc {
namespace {

std::optional<uint64_t> hash_of(const SharedBytes& model) {
  constexpr int64_t most_bytes = 256 << 20, piece_bytes = 1 << 16;
  const int64_t size_bytes = std::ssize(model.bytes);
  if (size_bytes > most_bytes) return std::nullopt;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::vector<uint8_t> piece;
  for (int64_t at = 0; at < size_bytes; at += piece_bytes) {
    piece.resize(std::min(piece_bytes, size_bytes - at));
    copy_bytes(model, at, piece);
    XXH3_64bits_update(&state, piece.data(), piece.size());
  }
  return XXH3_64bits_digest(&state);
}

// A front end that makes the whole input lies within the window. One that makes rows comes before it.
Graph with_stream(Graph graph, const ImportOptions& options) {
  if (options.frame_step && !options.front_end) fail(Fault::invalid, "--frame-step needs --front-end");
  std::optional<Graph> front_end;
  if (options.front_end)
    front_end = import_model(*options.front_end,
                             {.custom_ops = options.custom_ops, .rolls_cells = options.rolls_cells});
  const bool is_within = front_end && !options.frame_step && makes_whole_input(*front_end, graph);
  if (is_within) graph = with_front_end(std::move(graph), std::move(*front_end), {});
  if (options.hop_rows) graph = with_window(std::move(graph), *options.hop_rows);
  if (front_end && !is_within)
    graph = with_front_end(std::move(graph), std::move(*front_end), options.frame_step);
  return graph;
}

Graph import_bytes(const SharedBytes& file, const std::string& name,
                   const std::optional<std::filesystem::path>& path, const ImportOptions& options) {
  try {
    const SharedBytes model = model_in(file);
    if (options.signature && !tflite::is_model(model.bytes))
      fail(Fault::invalid, "only a TFLite model has signatures");
    Graph graph =
        tflite::is_model(model.bytes) ? tflite::import(model, options) : onnx::import(model, path, options);
    if (options.rolls_cells) roll_unrolled_cells(graph);
    graph = carry_states(std::move(graph), options.carried);
    graph = with_ports(std::move(graph), options.ports);
    graph.hash = hash_of(model);
    graph = with_stream(std::move(graph), options);
    return graph;
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}{}", printable(name), error.what(),
         error.fault() == Fault::unsupported ? "\ndocs/supported.md lists what is supported." : "");
  }
}

}  // namespace

Graph import_model(const std::filesystem::path& path, const ImportOptions& options) {
  FileStamps read;
  const SharedBytes file = map_file(path, &read);
  try {
    Graph graph = import_bytes(file, path.string(), path, options);
    note_mapped_use(file.bytes.data(), std::ssize(file.bytes));  // names lie all over it, between the weights
    graph.files.insert(graph.files.begin(), read[0]);
    return graph;
  } catch (const Error&) {
    check_unchanged(read);
    throw;
  }
}

std::vector<std::filesystem::path> data_paths(const std::filesystem::path& model) {
  const SharedBytes file = map_file(model);
  if (tflite::is_model(file.bytes) || !onnx::is_model(file.bytes)) return {};
  return onnx::data_paths(file.bytes, model);
}

Graph import_model(const SharedBytes& bytes, const std::string& name, const ImportOptions& options) {
  return import_bytes(bytes, name, std::nullopt, options);
}

}  // namespace snugc
