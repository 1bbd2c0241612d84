// Operators that pick, move or blend stored values never rescale. In a file, their tensors may all the same
// be quantised differently, which TensorFlow Lite Micro overlooks.
#pragma once

#include "import/assembler.h"

namespace snugc::tflite {

// Adds the node, with the conversions that give such an operator its meaning in real numbers.
void add_with_rescaling(Assembler& assembler, Node node);

}  // namespace snugc::tflite
