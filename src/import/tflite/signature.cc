#include "import/tflite/signature.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace snugc::tflite {
namespace {

constexpr size_t most_name_bytes = 1024;  // tables may share one long string

std::string name_of(const flatbuffers::String* name) {
  return name == nullptr ? "" : std::string(name->string_view().substr(0, most_name_bytes));
}

std::map<TensorId, std::string> read_names(
    const flatbuffers::Vector<flatbuffers::Offset<schema::NamedTensor>>* list) {
  std::map<TensorId, std::string> names;
  if (list == nullptr) return names;
  check_limit(port_limit, list->size());
  for (const schema::NamedTensor* entry : *list)
    names.emplace(static_cast<TensorId>(entry->tensor()), name_of(entry->name()));
  return names;
}

}  // namespace

Signature find_signature(const File& file, const std::optional<std::string>& wanted) {
  const schema::Signature* chosen = nullptr;
  std::vector<std::string> others;
  if (const auto* signatures = file.model->signatures()) {
    check_limit(port_limit, signatures->size());
    for (const schema::Signature* signature : *signatures) {
      if (chosen == nullptr &&
          (wanted ? name_of(signature->name()) == *wanted : signature->subgraph() == 0)) {
        chosen = signature;
      } else {
        others.push_back(name_of(signature->name()));
      }
    }
  }
  if (chosen != nullptr) {
    return {name_of(chosen->name()), static_cast<int>(chosen->subgraph()), read_names(chosen->inputs()),
            read_names(chosen->outputs()), std::move(others)};
  }
  if (wanted) {
    fail(Fault::invalid, "--signature names '{}', but the model has {}", printable(*wanted),
         others.empty() ? "none" : "'" + printable(join(others, "', '")) + "'");
  }
  return {.others = std::move(others)};
}

std::string name_in(const std::map<TensorId, std::string>& names, TensorId id) {
  const auto found = names.find(id);
  return found == names.end() ? "" : found->second;
}

}  // namespace snugc::tflite
