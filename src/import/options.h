#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// What a user may tell an importer.
struct ImportOptions {
  std::map<std::string, Shape> shapes;   // of inputs, by name; they fix free axes
  bool custom_ops = false;               // an unknown operator becomes a Custom node
  std::vector<std::string> carried;      // each "OUT:IN" becomes a state
  std::optional<std::string> signature;  // of a TFLite model; by default, that of its first graph
};

// Reads "NAME=1x3x224x224".
void add_shape(ImportOptions& options, std::string_view argument);

// Throws unless each of the options' shapes is for one of these inputs.
void check_shape_names(const ImportOptions& options, const std::vector<std::string>& input_names);

// `flags` says what to pass, as in "--shape image=1x3x<height>x<width>". It returns if there are none.
void ask_for_shapes(const std::vector<std::string>& flags);

// The shape that the options give an input, if any. It must agree with `declared`, whose free axes are -1.
std::optional<Shape> given_shape(const ImportOptions& options, const std::string& name,
                                 const Shape& declared);

}  // namespace snugc
