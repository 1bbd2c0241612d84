// A network as layers of loops and the tensors between them. It has every edge of the model.
#pragma once

#include <string>
#include <vector>

#include "explore/layer.h"
#include "graph/graph.h"

namespace snugc::estimate {

struct Tensor {
  std::string name;
  int64_t rows = 1;
  int64_t row_bytes = 1;
  bool is_output = false;  // of the network. One that no layer makes is an input.
};

// A layer's output rows [a, b) read the rows that a window over a tensor covers there.
struct Read {
  int tensor = 0;
  std::optional<WindowAxis> window;  // unset if each reads all of the tensor
};

struct Layer {
  std::string name;
  std::string type;  // as mapping files name it
  Nest nest;
  std::vector<std::vector<Read>> reads;  // for each operand. None for the output, and none for weights.
  int output = 0;
  int row_loop = -1;     // counts the output's rows, if it can be made in bands
  bool is_free = false;  // ZigZag does not count it
  // If its two activations now share a path: the links that they had, which may still be the better.
  std::vector<Link> separate_links;

  bool is_weights(size_t operand) const { return operand > 0 && reads[operand].empty(); }
};

struct Workload {
  std::vector<Tensor> tensors;
  std::vector<Layer> layers;  // in an order that can run
  std::vector<std::string> notes;
};

Workload read_workload(const Yaml& root);

Workload workload_of(const Graph& graph, bool as_zigzag);

// Gives each layer the links, unrolling and order of its entry in a mapping file. Without a file, the links
// are ZigZag's defaults and the rest is open.
void apply_mapping(Workload& workload, const Hardware& hardware, const Yaml* root, bool as_zigzag);

}  // namespace snugc::estimate
