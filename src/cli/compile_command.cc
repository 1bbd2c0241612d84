#include <algorithm>

#include "base/text.h"
#include "cli/commands.h"
#include "import/import.h"

namespace snugc {

Compilation compile_graph(Graph imported, const ModelArguments& model, std::FILE* dump_file) {
  return compile(std::move(imported), model.options,
                 [&](std::string_view stage, const std::function<std::string()>& text) {
                   if (std::ranges::count(model.dumps, stage) > 0) fmt::print(dump_file, "{}", text());
                 });
}

Compilation compile_model(const ModelArguments& model, std::FILE* dump_file) {
  return compile_graph(import_model(model.path, model.import), model, dump_file);
}

int compile_command(const ModelArguments& model, const std::string& directory) {
  const Report report = write_c(compile_model(model), directory);
  if (model.dumps.empty()) {
    fmt::print("{}Wrote {} files to {}\n", summary_text(report), report.files.size() + 1,
               printable(directory));
  }
  return 0;
}

}  // namespace snugc
