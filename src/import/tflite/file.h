#pragma once

#include <tflite_schema_generated.h>

#include <string>
#include <vector>

#include "base/file.h"
#include "graph/graph.h"

namespace snugc::tflite {

constexpr TensorId omitted{-1};

struct Operation {
  schema::Builtin code;
  std::string type;  // for messages: "CONV_2D", or "custom 'name'"
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  const schema::Operation* table;
};

// One subgraph of a model. Every index in it is in range, and no tensor is written twice.
struct File {
  SharedBytes bytes;
  const schema::Model* model;
  int index;
  IdVector<TensorId, const schema::Tensor*> tensors;
  // The index of the operation that writes each tensor; -1 for the model's inputs, and `never` for the rest.
  IdVector<TensorId, int> written_at;
  std::vector<Operation> operations;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;

  static constexpr int never = INT32_MAX;
};

// The subgraph that a run starts in, and any other of the same model.
File read_structure(const SharedBytes& bytes);
File read_subgraph(const File& sibling, int index);

// Whether it is a variable tensor, which the operations that read it may update.
bool holds_state(const File& file, TensorId id);

std::string read_name(const File& file, TensorId id);
Shape read_shape(const File& file, TensorId id);
std::vector<int64_t> read_integers(const flatbuffers::Vector<int32_t>* vector);
// Not yet checked. A sparse tensor and the like are unsupported.
Tensor read_tensor(const File& file, TensorId id);

}  // namespace snugc::tflite
