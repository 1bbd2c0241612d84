#include "import/import.h"

#include "base/error.h"
#include "base/text.h"
#include "import/model_file.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"
#include "rewrite/carry.h"

namespace snugc {
namespace {

Graph import_bytes(const SharedBytes& file, const std::string& name,
                   const std::optional<std::filesystem::path>& path, const ImportOptions& options) {
  try {
    const SharedBytes model = model_in(file);
    if (options.signature && !tflite::is_model(model.bytes))
      fail(Fault::invalid, "only a TFLite model has signatures");
    return carry_states(
        tflite::is_model(model.bytes) ? tflite::import(model, options) : onnx::import(model, path, options),
        options.carried);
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
