#include "import/onnx/tensors.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/integers.h"
#include "base/numbers.h"
#include "base/os.h"
#include "base/text.h"
#include "graph/missing.h"
#include "import/widen.h"

namespace snugc::onnx {
namespace {

namespace fs = std::filesystem;

std::string type_text(ElementType type) {
  static constexpr std::array names{"undefined", "float32", "uint8",     "int8",       "uint16",   "int16",
                                    "int32",     "int64",   "string",    "bool",       "float16",  "float64",
                                    "uint32",    "uint64",  "complex64", "complex128", "bfloat16", "float8",
                                    "float8",    "float8",  "float8",    "uint4",      "int4",     "float4"};
  const auto number = static_cast<size_t>(type);
  return number < names.size() ? names[number] : fmt::format("number {}", static_cast<int>(type));
}

int stored_bits(ElementType type) {
  switch (type) {
    case ElementType::int4:
    case ElementType::uint4: return 4;
    case ElementType::float16:
    case ElementType::bfloat16: return 16;
    case ElementType::float64: return 64;
    default: return 8 * element_bytes(inner_type(type));
  }
}

Constant missing(const TensorProto& tensor, int64_t size_bytes, std::string_view cause) {
  return missing_constant(size_bytes,
                          fmt::format("the data of '{}' is missing: {}", printable(tensor.name), cause));
}

int64_t link_number(const TensorProto& tensor, Name key, int64_t otherwise) {
  const auto entry = tensor.link.find(key);
  if (entry == tensor.link.end()) return otherwise;
  const std::string_view text = entry->second;
  const int64_t number = number_in<int64_t>(text).value_or(-1);
  if (number < 0)
    fail(Fault::invalid, "the data of '{}' has the {} '{}'", printable(tensor.name), key, printable(text));
  return number;
}

}  // namespace

std::optional<fs::path> data_path(const fs::path& model, std::string_view location) {
  if (os::is_windows && printable(location) != location) return std::nullopt;  // a path there must be Unicode
  const fs::path relative(location);
  if (location.empty() || location.find('\0') != std::string_view::npos || relative.has_root_path() ||
      std::ranges::count(relative, "..") > 0)
    return std::nullopt;
  std::error_code error;
  const fs::path folder = fs::canonical(model.has_parent_path() ? model.parent_path() : ".", error);
  if (error) return std::nullopt;
  fs::path path = fs::weakly_canonical(folder / relative, error);
  const std::optional<fs::path> real = os::real_path(path), real_folder = os::real_path(folder),
                                real_model = os::real_path(folder / model.filename());
  if (error || !real || !real_folder || !real_model) return std::nullopt;
  const auto holds = [&](const fs::path& root) {
    return std::ranges::mismatch(root, *real).in1 == root.end();
  };
  if (!holds(*real_folder) && !holds(real_model->parent_path())) return std::nullopt;
  return path;
}

DType inner_type(ElementType type) {
  switch (type) {
    case ElementType::float16:
    case ElementType::bfloat16:
    case ElementType::float32:
    case ElementType::float64: return DType::float32;
    case ElementType::int4:
    case ElementType::int8: return DType::int8;
    case ElementType::uint4:
    case ElementType::uint8: return DType::uint8;
    case ElementType::int16: return DType::int16;
    case ElementType::int32: return DType::int32;
    case ElementType::int64: return DType::int64;
    case ElementType::boolean: return DType::boolean;
    case ElementType::undefined:
      fail(Fault::unsupported, "snugc has tensors, but no sequences, maps or optionals");
  }
  fail(Fault::unsupported, "snugc has no element type {}", type_text(type));
}

DType outer_type(ElementType type) {
  const DType inner = inner_type(type);
  if (stored_bits(type) != 8 * element_bytes(inner))
    fail(Fault::unsupported, "it is {}, which only constants and inner values may be", type_text(type));
  return inner;
}

Constant DataFiles::external_bytes(const TensorProto& tensor, int64_t size_bytes) {
  const std::string_view location = tensor.link.contains("location") ? tensor.link.at("location") : "";
  if (!path_)
    return missing(tensor, size_bytes,
                   fmt::format("it is in '{}'; pass the model by its path", printable(location)));
  const std::optional<fs::path> path = data_path(*path_, location);
  if (!path) {
    fail(Fault::invalid, "the data of '{}' is at '{}', which is not inside the model's folder",
         printable(tensor.name), printable(location));
  }
  const int64_t offset = link_number(tensor, "offset", 0);
  const int64_t length = link_number(tensor, "length", size_bytes);
  if (std::error_code error; !fs::exists(*path, error))
    return missing(tensor, length,
                   fmt::format("there is no file '{}' beside the model", printable(location)));
  // However small, since a model may have a file for each tensor.
  if (!external_.contains(*path)) external_[*path] = map_file(*path, &files_, 0);
  const SharedBytes& file = external_[*path];
  if (length > std::ssize(file.bytes) - offset) {
    fail(Fault::invalid, "the data of '{}' is {} bytes at offset {}, but '{}' has only {}",
         printable(tensor.name), length, offset, printable(location), file.bytes.size());
  }
  return view_constant({file.bytes.subspan(offset, length), file.owner});
}

Constant DataFiles::stored_bytes(const TensorProto& tensor, int64_t size_bytes) {
  if (tensor.is_external) return external_bytes(tensor, size_bytes);
  if (tensor.pieces.size() == 1) {
    const std::string_view piece = tensor.pieces[0];
    return view_constant({{reinterpret_cast<const uint8_t*>(piece.data()), piece.size()}, model_.owner});
  }
  std::vector<uint8_t> bytes;
  for (const std::string_view piece : tensor.pieces) bytes.insert(bytes.end(), piece.begin(), piece.end());
  const int64_t width = ceil_div(stored_bits(tensor.type), 8);
  for (const int64_t& value : tensor.integers)
    std::copy_n(reinterpret_cast<const uint8_t*>(&value), width, std::back_inserter(bytes));
  return bytes.empty() ? missing(tensor, size_bytes, "the model gives only its shape")
                       : owned_constant(std::move(bytes));
}

Constant DataFiles::values_of(const TensorProto& tensor) {
  const int64_t count = element_count(tensor.shape);
  const int64_t size_bytes = ceil_div(count * stored_bits(tensor.type), 8);
  Constant stored = stored_bytes(tensor, size_bytes);
  if (stored.size_bytes() != size_bytes) {
    fail(Fault::invalid, "tensor '{}' needs {} bytes of data and has {}", printable(tensor.name), size_bytes,
         stored.size_bytes());
  }
  switch (tensor.type) {
    case ElementType::float16: return float16_as_float32(stored);
    case ElementType::bfloat16:
      return converted(
          "widen", stored, +[](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); });
    case ElementType::float64:
      return converted(
          "narrow", stored, +[](double value) { return static_cast<float>(value); });
    case ElementType::boolean:
      return converted(
          "truth", stored, +[](uint8_t byte) -> uint8_t { return byte != 0; });
    case ElementType::int4:
    case ElementType::uint4: return four_bits_as_bytes(stored, count, tensor.type == ElementType::int4);
    default: return stored;
  }
}

}  // namespace snugc::onnx
