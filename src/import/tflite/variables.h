// Variables as data flow. While a subgraph is imported, each variable that it touches has a current value:
// at first a tensor that nothing writes, and then whatever was last assigned.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "import/assembler.h"
#include "import/options.h"
#include "import/tflite/file.h"

namespace snugc::tflite {

// A resource variable is known by its container and name in every subgraph; a variable tensor by its place.
struct VariableKey {
  std::string name;
  std::string container;
  std::optional<std::pair<int, TensorId>> place;

  auto operator<=>(const VariableKey&) const = default;
};

// Of a VAR_HANDLE, and of a variable tensor.
VariableKey key_of(const Operation& operation);
VariableKey key_of(const File& file, TensorId id);

struct Variable {
  TensorId before;
  TensorId current;
};

// What the subgraphs of one model share.
struct ModelScope {
  const ImportOptions& options;
  // The resource variables that a run may assign, if that is known. The others are constants.
  std::optional<std::set<VariableKey>> assigned;
  std::map<VariableKey, Tensor> initial;  // as CALL_ONCE leaves them
  std::set<VariableKey> used;             // so far, apart from in initialisers
  int depth = 0;                          // of the subgraph that is being imported
  int subgraph_count = 0;                 // each counts as often as it is called
  int64_t batch = 1;                      // the size of the inputs' first free axis

  // Without an initialiser, a variable starts as real zeros.
  Constant initial_value(const VariableKey& key, const Tensor& like) const;
};

class Variables {
 public:
  Variables(ModelScope& model, Assembler& assembler) : model_(model), assembler_(assembler) {}

  ModelScope& model() const { return model_; }
  const std::map<VariableKey, Variable>& touched() const { return touched_; }

  // Handles are tensors of the file, but are followed here and never reach the graph.
  void bind(TensorId handle, const VariableKey& key) { handles_[handle] = key; }
  std::optional<VariableKey> find_handle(TensorId handle) const;

  // The current value. It has the type and size of `like`, and the shape that the variable first had.
  TensorId read(const VariableKey& key, Tensor like);
  void assign(const VariableKey& key, TensorId value);

 private:
  Variable& touch(const VariableKey& key, Tensor like);

  ModelScope& model_;
  Assembler& assembler_;
  std::map<TensorId, VariableKey> handles_;
  std::map<VariableKey, Variable> touched_;
};

// For ModelScope::assigned.
std::optional<std::set<VariableKey>> find_assigned(const File& main);

}  // namespace snugc::tflite
