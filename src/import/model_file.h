// Finds the model in a file by its content, whatever its name.
#pragma once

#include <filesystem>

#include "base/file.h"

namespace snugc {

// The bytes of a TFLite or ONNX model: the file's own, or those of a C array in it. For any other file it
// throws Fault::invalid, saying what the file seems to be and what to do about it.
SharedBytes model_in(const SharedBytes& file);

SharedBytes read_model_file(const std::filesystem::path& path, FileStamps* read = nullptr);

}  // namespace snugc
