#pragma once

#include "import/tflite/schema.h"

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
  std::string custom_name;
};

// One subgraph of a model. Every index in it is in range, and no tensor is written twice.
struct File {
  SharedBytes bytes;
  const schema::Model* model;
  int index;
  bool has_variables;  // anywhere in the model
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

// A list is read as one tensor of all its items, and a complex tensor as floats with a last axis of two.
bool is_list(const File& file, TensorId id);
bool is_complex(const File& file, TensorId id);

// Null if there is none.
const Operation* writer_of(const File& file, TensorId id);

std::string read_name(const File& file, TensorId id);
Shape read_shape(const File& file, TensorId id);
std::vector<int64_t> read_integers(const flatbuffers::Vector<int32_t>* vector);
// Not yet checked. A sparse tensor is made dense.
Tensor read_tensor(const File& file, TensorId id);

}  // namespace snugc::tflite
