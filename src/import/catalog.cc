#include "import/catalog.h"

#include "import/onnx/operators.h"
#include "import/tflite/builtins.h"

namespace snugc {

std::vector<SupportedOperator> supported_operators() {
  std::vector<SupportedOperator> all;
  for (const tflite::BuiltinOperator& row : tflite::builtin_operators())
    all.push_back({"tflite",
                   row.custom_name.empty() ? tflite::schema::EnumNameBuiltin(row.code) : row.custom_name,
                   row.types, row.note});
  for (const onnx::OperatorEntry& row : onnx::operators())
    all.push_back({"onnx", row.name, row.types, row.note});
  return all;
}

}  // namespace snugc
