// The interpreter against reference outputs of real models, which are kept outside the project.
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "import/import.h"
#include "ops/interpreter.h"
#include "simplify/simplify.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// A probe points the model's output at an inner tensor.
Graph import_entry(const fs::path& suite, const json& entry) {
  const fs::path path = suite / entry["file"].get<std::string>();
  if (!entry.contains("probe")) return import_model(path);
  std::string bytes = read_file(path);
  const auto tensor = entry["probe"]["tensor"].get<int32_t>();
  std::memcpy(&bytes.at(entry["probe"]["file_offset"].get<size_t>()), &tensor, sizeof tensor);
  const TemporaryDirectory directory;
  write_file(directory.path() / "probed.tflite", bytes);
  return import_model(directory.path() / "probed.tflite");
}

// Each file holds one tensor's bytes for consecutive runs.
std::vector<Bytes> read_run(const fs::path& directory, std::string_view stem, size_t count, int run,
                            int runs) {
  std::vector<Bytes> tensors;
  for (size_t i = 0; i < count; ++i) {
    const std::string all = read_file(directory / fmt::format("{}{}.bin", stem, i));
    const std::string one = all.substr(all.size() / runs * run, all.size() / runs);
    tensors.emplace_back(one.begin(), one.end());
  }
  return tensors;
}

void expect_core_tier_is_exact(std::string_view suite_name) {
  const char* corpus = std::getenv("SNUGC_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "SNUGC_CORPUS is not set";
  const fs::path suite = fs::path(corpus) / suite_name;
  int checked = 0;
  for (const json& entry : json::parse(read_file(suite / "manifest.json"))) {
    if (entry["tier"] != "core") continue;
    const auto name = entry["name"].get<std::string>();
    SCOPED_TRACE(name);
    const Graph imported = import_entry(suite, entry);
    const Graph simplified = simplify(imported);
    for (const Node& node : simplified.nodes) check_node(simplified, node);
    const int runs = entry["runs"];
    for (int run = 0; run < runs; ++run) {
      const std::vector<Bytes> inputs = read_run(suite / name, "in", entry["inputs"].size(), run, runs);
      const std::vector<Bytes> expected = read_run(suite / name, "out", entry["outputs"].size(), run, runs);
      EXPECT_TRUE(interpret(imported, inputs) == expected) << "as imported, run " << run;
      EXPECT_TRUE(interpret(simplified, inputs) == expected) << "simplified, run " << run;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

TEST(Corpus, CasesAreExact) { expect_core_tier_is_exact("cases"); }
TEST(Corpus, ModelsAreExact) { expect_core_tier_is_exact("models"); }

}  // namespace
}  // namespace snugc
