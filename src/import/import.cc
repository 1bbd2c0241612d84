#include "import/import.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/carry.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"

namespace snugc {
namespace {

// Why a file that no importer claims is of no use.
std::string describe_unknown(std::span<const uint8_t> bytes) {
  if (bytes.empty()) return "the file is empty";
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()),
                               std::min<size_t>(bytes.size(), 256));
  const auto it_is = [](std::string_view what) {
    return fmt::format("not a TFLite or ONNX model; it looks like {}", what);
  };
  if (start.starts_with("\x89HDF"))
    return it_is("a Keras HDF5 file; convert it with tf.lite.TFLiteConverter");
  if (start.starts_with("PK\x03\x04")) return it_is("a zip archive, such as a .keras or PyTorch file");
  if (start.starts_with("\x1f\x8b")) return it_is("a gzip archive");
  if (start.starts_with("\x93NUMPY")) return it_is("a NumPy array");
  if (start.starts_with("version https://git-lfs")) return it_is("a Git LFS pointer; run 'git lfs pull'");
  if (std::ranges::all_of(start, [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); }))
    return it_is("text");
  if (bytes.size() < 8) return fmt::format("too short for a model, at {} bytes", bytes.size());
  return "not a TFLite or ONNX model; it lacks the identifier TFL3, and ONNX's version";
}

Graph import_bytes(const SharedBytes& file, const std::string& name, const std::filesystem::path& folder,
                   const ImportOptions& options) {
  try {
    if (tflite::is_model(file.bytes)) return carry_states(tflite::import(file, options), options.carried);
    if (onnx::is_model(file.bytes)) return carry_states(onnx::import(file, folder, options), options.carried);
    fail(Fault::invalid, "{}", describe_unknown(file.bytes));
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}{}", printable(name), error.what(),
         error.fault() == Fault::unsupported ? "\ndocs/operators.md and docs/onnx.md list what is supported."
                                             : "");
  }
}

}  // namespace

Graph import_model(const std::filesystem::path& path, const ImportOptions& options) {
  const SharedBytes file = map_file(path);
  Graph graph = import_bytes(file, path.string(), path.parent_path(), options);
  note_mapped_use(file.bytes.data(), std::ssize(file.bytes));  // names lie all over it, between the weights
  return graph;
}

Graph import_model(const SharedBytes& bytes, const std::string& name, const ImportOptions& options) {
  const TemporaryDirectory nothing_beside_it;
  return import_bytes(bytes, name, nothing_beside_it.path(), options);
}

}  // namespace snugc
