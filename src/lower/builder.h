// What the lowering of every operator works with.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "graph/graph.h"
#include "kernels/backend.h"
#include "program/program.h"

namespace snugc {

// One node on its way into a program.
class Builder {
 public:
  struct Shared {
    const Graph& graph;
    KernelLookup lookup;
    IdVector<TensorId, int64_t> preferred_rows;
    Program program;
    IdVector<TensorId, std::optional<ValueId>> values;
    // Inputs whose rows cut across their planes. Only a transpose to channels-last reads them, or the
    // conversion that does its work.
    std::set<TensorId> planar_inputs;
    std::map<TaskId, ConvLayer> convolutions;
    std::map<const Graph*, Kernel> functions;
    std::set<NodeId> sharers;  // dense layers whose weights another has too, with other scales or biases

    // A constant gets its value when it is first read, and so does the copy of a state.
    ValueId value_of(TensorId tensor);
    ValueId add_value(TensorId tensor, int64_t rows);
    ValueId add_copy(ValueId original, TensorId tensor);
    TaskId add_task(Task task);
  };

  Builder(Shared& shared, NodeId id) : graph(shared.graph), node(graph.nodes[id]), shared_(shared), id_(id) {}

  const Graph& graph;
  const Node& node;

  const Tensor& input(int index = 0) const { return graph.input(node, index); }
  const Tensor& output() const { return graph.output(node); }
  const Value& source(int index = 0) { return shared_.program.values[shared_.value_of(node.inputs[index])]; }
  bool is_updatable() const { return shared_.lookup.is_updatable; }
  bool shares_weights() const { return shared_.sharers.contains(id_); }
  bool has_npu() const { return shared_.program.npu != nullptr; }
  bool reads_planes() const { return shared_.planar_inputs.contains(node.inputs[0]); }

  // The rows for a node that maps `unit` elements at a time and so can follow any cut between them.
  int64_t flexible_rows(int index = 0, int64_t unit = 1);

  // Sees an input as `rows` equal rows.
  Operand read(int index, int64_t rows, Reach reach);
  Operand read_same_rows(int index, int64_t rows) {
    return read(index, rows, [](Range same) { return same; });
  }
  Operand read_whole(int index) {
    return read(index, 1, [](Range) { return Range{0, 1}; });
  }

  std::vector<Operand> read_whole_inputs();

  // A graph within the node, already compiled.
  const Kernel& function_for(const Graph& inner) const { return shared_.functions.at(&inner); }

  // Adds the task that writes the node's output. If that has a maker already, it gains another. Kernels with
  // taller tiles or a state of their own become further makers.
  TaskId write(int64_t rows, std::vector<Operand> inputs, Kernels kernels);

  // The same, for a task that has more to say. Its name, nodes, output and count of MACs are filled in.
  TaskId write(int64_t rows, Task task);

  // A task has one output, so a node with several writes them to a record, and each is copied from there.
  // This adds the lot, for a record that is laid out by record_offsets().
  void write_outputs(Task task, int64_t rows = 1);
  // The two halves of that, for any other layout. An output is an equal part of each of the record's `rows`.
  ValueId write_record(int64_t rows, int64_t row_bytes, Task task);
  void take_output(int index, ValueId record, Range rows, int64_t skipped_bytes = 0);
  // Adds a task that writes a later output by itself.
  ValueId write_output(int index, int64_t rows, Task task);
  // Whether the node has this output, and anything uses it.
  bool is_wanted(int output_index) const;

  // Adds a task that folds `rows` rows into `sum_rows` rows of sums, and one that turns those into the
  // output.
  void write_through_sums(int64_t rows, int64_t sum_rows, const Layer& accumulate, const Layer& finish,
                          int64_t sum_bytes = 4);

  // Makes a task a candidate for fusion.
  void note_convolution(TaskId task, ConvLayer layer) {
    shared_.convolutions.emplace(task, std::move(layer));
  }

  // The output is the input's bytes.
  void alias() { shared_.values[node.outputs[0]] = shared_.value_of(node.inputs[0]); }

  // The same for a planar input, which the output's one reader must interleave.
  void alias_planes() {
    alias();
    shared_.planar_inputs.insert(node.outputs[0]);
  }

  Operation operation() const { return {&graph, &node}; }
  Kernels kernels_for(const Layer& layer) const { return shared_.lookup.find(layer); }
  int64_t cycles_of(const Kernel& kernel, CallShape call) const {
    return shared_.lookup.cycles_of(kernel, call);
  }
  bool suits_npu(const Layer& layer) const { return shared_.lookup.suits_npu(layer); }
  bool publishes_weights() const { return shared_.lookup.publishes_weights(graph, node); }

 private:
  TaskId add_principal_task(Task task, ValueId output);

  Shared& shared_;
  NodeId id_;
};

// For a node with another input that could be taken for the one that its output may lie over.
Kernels in_place_only_if(bool is_safe, Kernels kernels);

// Where each of the node's outputs starts in a row of its record, on a word boundary; and last, the row's
// size.
std::vector<int64_t> record_offsets(const Graph& graph, const Node& node, int64_t rows = 1);

// Input rows for output rows, where both count on through the batch. `within_image` need not clip.
Reach per_image(int64_t input_height, int64_t output_height, Reach within_image);
Reach window_reach(const Sliding& sliding);

ConvLayer convolution_layer(const Builder& builder, ConvLayer::Kind kind, const Window& window,
                            Activation activation);

// One for each operator, in a file for each family.
void lower_op(Builder& builder, const Conv& op);
void lower_op(Builder& builder, const DepthwiseConv& op);
void lower_op(Builder& builder, const TransposedConv& op);
void lower_op(Builder& builder, const Dense& op);
void lower_op(Builder& builder, const MatMul& op);
void lower_op(Builder& builder, const Pool& op);
void lower_op(Builder& builder, const Mean& op);
void lower_op(Builder& builder, const Binary& op);
void lower_op(Builder& builder, const Unary& op);
void lower_op(Builder& builder, const Convert& op);
void lower_op(Builder& builder, const Softmax& op);
void lower_op(Builder& builder, const Lookup& op);
void lower_op(Builder& builder, const Select& op);
void lower_op(Builder& builder, const Cast& op);
void lower_op(Builder& builder, const Normalize& op);
void lower_op(Builder& builder, const Reduce& op);
void lower_op(Builder& builder, const StoredSum& op);
void lower_op(Builder& builder, const Average& op);
void lower_op(Builder& builder, const ArgExtreme& op);
void lower_op(Builder& builder, const CumulativeSum& op);
void lower_op(Builder& builder, const TopK& op);
void lower_op(Builder& builder, const SuppressBoxes& op);
void lower_op(Builder& builder, const Fourier& op);
void lower_op(Builder& builder, const Frames& op);
void lower_op(Builder& builder, const Signal& op);
void lower_op(Builder& builder, const Broadcast& op);
void lower_op(Builder& builder, const Gather& op);
void lower_op(Builder& builder, const GatherNd& op);
void lower_op(Builder& builder, const ScatterNd& op);
void lower_op(Builder& builder, const UpdateSlice& op);
void lower_op(Builder& builder, const Resize& op);
void lower_op(Builder& builder, const ConvertImage& op);
void lower_op(Builder& builder, const Reshape& op);
void lower_op(Builder& builder, const Transpose& op);
void lower_op(Builder& builder, const Slice& op);
void lower_op(Builder& builder, const Pad& op);
void lower_op(Builder& builder, const Concat& op);

void lower_op(Builder& builder, const If& op);
void lower_op(Builder& builder, const While& op);
void lower_op(Builder& builder, const ScanLoop& op);
void lower_op(Builder& builder, const Custom& op);
void lower_op(Builder& builder, const Recurrent& op);
void lower_op(Builder& builder, const Svdf& op);

}  // namespace snugc
