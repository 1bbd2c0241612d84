// ONNX's element types, and the data of its tensors.
#pragma once

#include <filesystem>
#include <map>

#include "base/file.h"
#include "import/onnx/file.h"

namespace snugc::onnx {

// The type that holds such values inside a graph: float32 for every float, and a byte for four bits.
DType inner_type(ElementType type);
// The type of an input or an output, which the caller's buffers have too, and so must be the same.
DType outer_type(ElementType type);

inline bool has_four_bits(ElementType type) {
  return type == ElementType::int4 || type == ElementType::uint4;
}

// The model's file, and those beside it that hold external data.
class DataFiles {
 public:
  DataFiles(SharedBytes model, std::optional<std::filesystem::path> path)
      : model_(std::move(model)), path_(std::move(path)) {}

  // The tensor's values as its inner type, given a sound shape. If they are missing, reading them throws.
  Constant values_of(const TensorProto& tensor);
  const FileStamps& files() const { return files_; }

 private:
  Constant stored_bytes(const TensorProto& tensor, int64_t size_bytes);
  Constant external_bytes(const TensorProto& tensor, int64_t size_bytes);

  SharedBytes model_;
  std::optional<std::filesystem::path> path_;  // none for a model in memory
  std::map<std::filesystem::path, SharedBytes> external_;
  FileStamps files_;
};

// Nothing, unless the file lies in the model's folder or below it, even after links are followed. If the
// model is itself a link, as in Hugging Face's cache, the folder of its real file will do too.
std::optional<std::filesystem::path> data_path(const std::filesystem::path& model, std::string_view location);

}  // namespace snugc::onnx
