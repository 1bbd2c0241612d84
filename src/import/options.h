#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "rewrite/port_options.h"

namespace snugc {

// What a user may tell an importer.
struct ImportOptions {
  std::map<std::string, Shape> shapes;           // of inputs, by name; they fix free axes
  bool custom_ops = false;                       // an unknown operator becomes a Custom node
  std::vector<std::string> carried;              // each "OUT:IN" becomes a state
  std::optional<std::string> signature;          // of a TFLite model; by default, that of its first graph
  std::map<std::string, std::string> constants;  // of inputs, by name: numbers with commas between them
  std::vector<std::string> outputs;              // tensors that take the place of the model's own
  bool rolls_cells = true;                       // an unrolled recurrent cell becomes a loop again
  std::optional<int64_t> hop_rows;               // by which input 0 moves along a stream in each run
  std::optional<std::string> front_end;          // the path of a model that makes input 0
  std::optional<int64_t> frame_step;             // samples from one of its frames to the next
  PortOptions ports;
};

// Reads "NAME=1x3x224x224".
void add_shape(ImportOptions& options, std::string_view argument);

// Reads "NAME=16000".
void add_constant(ImportOptions& options, std::string_view argument);

// The value that the options fix for an input of this type, shape and quantisation, if any.
std::optional<Constant> given_constant(const ImportOptions& options, const std::string& name,
                                       const Tensor& input);

// For a name in the options' outputs that is none of `known`.
[[noreturn]] void refuse_output_name(const std::string& name, const std::vector<std::string>& known);

// Throws unless each of the options' shapes and constants is for one of these inputs.
void check_input_names(const ImportOptions& options, const std::vector<std::string>& input_names);

// `flags` says what to pass, as in "--shape image=1x3x<height>x<width>". It returns if there are none.
void ask_for_shapes(const std::vector<std::string>& flags);

// The shape that the options give an input, if any. It must agree with `declared`, whose free axes are -1.
std::optional<Shape> given_shape(const ImportOptions& options, const std::string& name,
                                 const Shape& declared);

}  // namespace snugc
