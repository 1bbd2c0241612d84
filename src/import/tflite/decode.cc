// TFLM_DECODE, which gives constants back from indices into lookup tables. It is worked out while compiling,
// and the kernels store the weights in a code of their own.
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {
namespace {

// Byte offsets in the header that comes before the tables.
enum Header { kind_at = 0, version_at = 4, shape_at = 5, entries_at = 6, header_bytes = 16 };
constexpr int no_axis = 15;

struct Tables {
  std::vector<uint8_t> values;
  int64_t index_bits = 0;
  int64_t entries = 0;  // of each table
  int64_t count = 1;
  int64_t run_elements = 1;  // that share one, in a row
};

// Older files name no axis, and mean that of the scales.
int64_t table_axis(int stated, int64_t tables, const Tensor& output) {
  const bool follows_scales = stated == 0 && std::ssize(output.quantization.scales) == tables;
  const int axis = follows_scales ? output.quantization.axis : stated;
  if (axis < 0 || axis >= std::ssize(output.shape) || output.shape[axis] != tables)
    fail(Fault::invalid, "it has {} tables along axis {} of {}", tables, axis, to_text(output.shape));
  return axis;
}

Tables read_tables(const Constant& ancillary, const Tensor& output) {
  if (ancillary.size_bytes() < header_bytes) fail(Fault::invalid, "its header is cut short");
  const std::vector<uint8_t> header = ancillary.elements<uint8_t>(0, header_bytes);
  if (header[kind_at] != 0 || header[version_at] != 1)
    fail(Fault::unsupported, "only lookup tables of version 1 are decoded, and not Huffman codes or pruning");
  Tables tables = {ancillary.elements<uint8_t>(), header[shape_at] & 7, header[entries_at]};
  tables.values.erase(tables.values.begin(), tables.values.begin() + header_bytes);
  const int64_t table_bytes = tables.entries * element_bytes(output.type);
  if (tables.index_bits == 0 || table_bytes == 0 || std::ssize(tables.values) < table_bytes)
    fail(Fault::invalid, "its tables are empty or cut short");
  const int axis = header[shape_at] >> 4;
  tables.count = axis == no_axis ? 1 : std::ssize(tables.values) / table_bytes;
  if (tables.count > 1)
    tables.run_elements = element_count(
        {output.shape.begin() + table_axis(axis, tables.count, output) + 1, output.shape.end()});
  return tables;
}

// Indices are packed from the top bit of each byte on.
Constant decoded(const Constant& indices, const Tables& tables, const Tensor& output) {
  const int64_t bits = tables.index_bits, value_bytes = element_bytes(output.type);
  if (indices.size_bytes() < ceil_div(element_count(output.shape) * bits, 8))
    fail(Fault::invalid, "it has too few indices for {}", to_text(output.shape));
  return {
      fmt::format("decode({})", indices.description()), output.size_bytes(),
      [=, name = output.name](int64_t offset_bytes, std::span<uint8_t> out) {
        const int64_t first_byte = offset_bytes / value_bytes * bits / 8;
        const int64_t end_byte = ceil_div(ceil_div(offset_bytes + std::ssize(out), value_bytes) * bits, 8);
        std::vector<uint8_t> packed = indices.elements<uint8_t>(first_byte, end_byte - first_byte);
        packed.push_back(0);
        for (uint8_t& byte : out) {
          const int64_t element = offset_bytes / value_bytes, bit = element * bits - 8 * first_byte;
          const int64_t index =
              (packed[bit / 8] << 8 | packed[bit / 8 + 1]) >> (16 - bits - bit % 8) & ((1 << bits) - 1);
          if (index >= tables.entries)
            fail(Fault::invalid, "an index of '{}' lies beyond its lookup table", printable(name));
          const int64_t table = element / tables.run_elements % tables.count;
          byte = tables.values[(table * tables.entries + index) * value_bytes + offset_bytes++ % value_bytes];
        }
      }};
}

}  // namespace

void translate_decode(const Call& call) {
  if (call.input_count() != 2 * call.output_count())
    fail(Fault::invalid, "it needs two inputs for each output");
  for (int index = 0; index < call.output_count(); ++index) {
    // The indices keep the scales of what they stand for, and so would not pass for a tensor.
    const Tensor indices = read_tensor(call.file(), call.input_id(2 * index)),
                 ancillary = call.tensor(call.parameter(2 * index + 1));
    if (!indices.constant || !ancillary.constant) fail(Fault::unsupported, "its inputs are not constant");
    Tensor result = call.tensor(call.output(index));
    result.constant = decoded(*indices.constant, read_tables(*ancillary.constant, result), result);
    call.define_output(index, std::move(result));
  }
}

}  // namespace snugc::tflite
