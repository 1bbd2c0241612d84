#include "explore/explore.h"

#include <algorithm>

#include "base/error.h"
#include "base/saved_text.h"
#include "base/text.h"
#include "explore/describe.h"
#include "explore/overrides.h"
#include "import/import.h"

namespace snugc {
namespace {

template <typename Read>
auto from_yaml(const std::filesystem::path& path, Read read) {
  return parse_file(path, [&](std::string_view saved) { return read(parse_yaml(saved)); });
}

estimate::Workload load_workload(const std::filesystem::path& path, const ExploreOptions& options) {
  const std::string extension = to_lower(path.extension().string());
  if (extension == ".yaml" || extension == ".yml") return from_yaml(path, estimate::read_workload);
  ImportOptions import = options.import;
  import.rolls_cells = false;  // a loop has no cost here
  return estimate::workload_of(import_model(path, import), options.zigzag_compatible);
}

}  // namespace

Exploration explore(const std::filesystem::path& workload_path, const ExploreOptions& options) {
  if (options.lpf_limit && (*options.lpf_limit < 1 || *options.lpf_limit > estimate::most_factors))
    fail(Fault::invalid, "--lpf-limit must be from 1 to {}", estimate::most_factors);
  const estimate::Hardware hardware =
      with_overrides(from_yaml(options.accelerator, estimate::read_hardware), options.overrides);
  estimate::Workload workload = load_workload(workload_path, options);
  const auto map = [&](const Yaml* root) {
    apply_mapping(workload, hardware, root, options.zigzag_compatible);
  };
  options.mapping ? from_yaml(*options.mapping, [&](const Yaml& root) { map(&root); }) : map(nullptr);

  const estimate::Network network{hardware, workload, options.zigzag_compatible};
  Exploration exploration{workload_path.filename().string(), hardware.name, options.objective,
                          options.locality, options.zigzag_compatible};
  describe(network, arrange(network, options), exploration);
  exploration.notes = workload.notes;
  std::ranges::copy(hardware.notes, std::back_inserter(exploration.notes));
  if (options.zigzag_compatible)
    exploration.notes.emplace_back(
        "As in ZigZag, a model's adds and pools, and whatever starts or ends on the chip, cost nothing.");
  return exploration;
}

}  // namespace snugc
