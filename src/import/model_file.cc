#include "import/model_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/saved_text.h"
#include "base/text.h"
#include "import/c_array.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"

namespace snugc {
namespace {

using namespace std::string_view_literals;

constexpr int64_t most_source_bytes = 256 << 20;

bool is_model(std::span<const uint8_t> bytes) { return tflite::is_model(bytes) || onnx::is_model(bytes); }

// Zeros pass, for UTF-16 without its mark.
bool is_text(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return true;
  if (start.find_first_of("\xfe\xff") != std::string_view::npos) return false;
  return std::ranges::none_of(start,
                              [](unsigned char c) { return c > 0 && c < ' ' && (c < '\t' || c > '\r'); }) &&
         start.find("\0\0\0"sv) == std::string_view::npos;
}

// Empty if it is nothing that people take for a model.
std::string_view known_kind(std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != std::string_view::npos; };
  const bool is_zip = start.starts_with("PK\x03\x04");
  if (start.starts_with("version https://git-lfs")) return "a Git LFS pointer; run 'git lfs pull'";
  if (start.starts_with("\x89HDF")) return "a Keras HDF5 file; convert it with tf.lite.TFLiteConverter";
  if (is_zip && (has("metadata.json") || has("config.json")))
    return "a Keras archive; convert it with tf.lite.TFLiteConverter";
  if ((is_zip && (has("data.pkl") || has("/data/"))) ||
      (start.starts_with('\x80') && has("\x8a\x0a\x6c\xfc\x9c\x46")))
    return "a PyTorch checkpoint; load it into its model, and export that with torch.onnx.export";
  if (is_zip) return "a zip archive; unpack it, or export the model that it holds as .tflite or .onnx";
  if (start.size() > 10 && start.substr(6, 4) == "\0\0{\""sv)
    return "a safetensors file, which has weights alone; export their model with torch.onnx.export";
  if (start.starts_with("\x1f\x8b")) return "a gzip archive; unpack it";
  if (start.starts_with("\x93NUMPY")) return "a NumPy array";
  return "";
}

[[noreturn]] void refuse(std::string_view why) {
  fail(Fault::invalid, "not a TFLite or ONNX model; {}", why);
}

SharedBytes model_in_source(std::string_view saved) {
  if (std::ssize(saved) > most_source_bytes)
    refuse(fmt::format("it looks like text, and passes the limit of {} bytes for C",
                       with_commas(most_source_bytes)));
  std::vector<CArray> arrays = find_c_arrays(plain_text(saved));
  if (arrays.empty()) refuse("it looks like text, with no C array of bytes");
  // ONNX has no signature, so a table of other data may resemble it.
  const bool has_tflite = std::ranges::any_of(arrays, tflite::is_model, &CArray::bytes);
  std::erase_if(arrays, [&](const CArray& array) {
    return !(has_tflite ? tflite::is_model : onnx::is_model)(array.bytes);
  });
  if (arrays.empty()) refuse("it looks like C, and none of its arrays starts as a model does");
  if (arrays.size() > 1) {
    fail(Fault::invalid, "both '{}' and '{}' are models; put the one to compile in a file of its own",
         printable(arrays[0].name), printable(arrays[1].name));
  }
  if (!arrays[0].fault.empty())
    fail(Fault::invalid, "cannot read the array '{}': {}", printable(arrays[0].name), arrays[0].fault);
  const auto owner = std::make_shared<const std::vector<uint8_t>>(std::move(arrays[0].bytes));
  return {*owner, owner};
}

}  // namespace

SharedBytes model_in(const SharedBytes& file) {
  if (is_model(file.bytes)) return file;
  if (file.bytes.empty()) fail(Fault::invalid, "the file is empty");
  const std::string_view start = as_text(file.bytes).substr(0, 256);
  if (const std::string_view kind = known_kind(start); !kind.empty())
    refuse(fmt::format("it looks like {}", kind));
  if (is_text(start)) return model_in_source(as_text(file.bytes));
  if (file.bytes.size() < 8) fail(Fault::invalid, "too short for a model, at {} bytes", file.bytes.size());
  refuse("it lacks the identifier TFL3, and ONNX's version");
}

SharedBytes read_model_file(const std::filesystem::path& path, FileStamps* read) {
  const SharedBytes file = map_file(path, read);
  return naming(path.string(), [&] { return model_in(file); });
}

}  // namespace snugc
