#include "import/import.h"

#include "base/error.h"
#include "base/text.h"
#include "import/carry.h"
#include "import/model_file.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"

namespace snugc {
namespace {

Graph import_bytes(const SharedBytes& file, const std::string& name,
                   const std::optional<std::filesystem::path>& folder, const ImportOptions& options) {
  try {
    const SharedBytes model = model_in(file);
    return carry_states(
        tflite::is_model(model.bytes) ? tflite::import(model, options) : onnx::import(model, folder, options),
        options.carried);
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}{}", printable(name), error.what(),
         error.fault() == Fault::unsupported
             ? "\ndocs/supported.md and docs/limits.md list what is supported."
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
  return import_bytes(bytes, name, std::nullopt, options);
}

}  // namespace snugc
