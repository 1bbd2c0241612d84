#include "run/npy.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"

namespace snugc {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr int64_t header_alignment_bytes = 64;

// NumPy sorts the keys when it writes, and reads them in any order. This order tells our files from the
// user's.
constexpr std::string_view own_header_start = "{'fortran_order': False, 'descr': ";
constexpr size_t version1_prefix_bytes = 10;

struct Header {
  std::optional<std::string> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (1, 10), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header dictionary() {
    Header header;
    expect("{");
    items_until("}", [&] {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail(Fault::invalid, "it holds records, not numbers");
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = tuple();
      } else {
        fail(Fault::invalid, "its header has the unknown key '{}'", printable(key));
      }
    });
    return header;
  }

 private:
  [[noreturn]] void fail_here(std::string_view expected) const {
    fail(Fault::invalid, "its header is malformed: expected {} at '{}'", expected,
         printable(rest_.substr(0, 16)));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_here(token);
  }

  template <typename ReadItem>
  void items_until(std::string_view close, ReadItem read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string string() {
    const std::string_view quote = accept("'") ? "'" : accept("\"") ? "\"" : "";
    const size_t end = rest_.find(quote);
    if (quote.empty() || end == std::string_view::npos) fail_here("a string");
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    items_until(")", [&] {
      int64_t length = -1;
      const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length).ptr;
      if (length < 0) fail_here("the length of an axis");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote it
      shape.push_back(length);
    });
    return shape;
  }

  std::string_view rest_;
};

struct ElementType {
  std::string name;
  int64_t bytes = 0;
  bool big_endian = false;
};

ElementType parse_descr(const std::string& descr) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string code = descr.substr(has_order ? 1 : 0);
  if (code == "b1") return {"bool", 1};
  for (const std::string_view kind : {"int", "uint", "float"}) {
    for (const int64_t bytes : {1, 2, 4, 8}) {
      if (code != fmt::format("{}{}", kind[0], bytes)) continue;
      return {fmt::format("{}{}", kind, 8 * bytes), bytes, descr[0] == '>'};
    }
  }
  fail(Fault::invalid, "its type '{}' is neither an integer nor a float", printable(descr));
}

// Takes the header's text off the front of `rest`.
std::string_view take_header(std::string_view& rest) {
  const auto take = [&](size_t bytes) {
    if (rest.size() < bytes) fail(Fault::invalid, "it is truncated within its header");
    return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
  };
  if (!rest.starts_with(magic)) fail(Fault::invalid, "it is not a .npy file; numpy.save() writes one");
  const int version = static_cast<uint8_t>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) fail(Fault::invalid, "it has format version {}; 1 to 3 are known", version);
  const std::string_view digits = take(version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = 0; i < digits.size(); ++i) length |= size_t{static_cast<uint8_t>(digits[i])} << (8 * i);
  return take(length);
}

Bytes row_major(const Bytes& column_major, const Shape& shape, int64_t item_bytes) {
  Bytes bytes(column_major.size());
  for (int64_t from = 0; from * item_bytes < std::ssize(bytes); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (const int64_t length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::copy_n(&column_major[from * item_bytes], item_bytes, &bytes[to * item_bytes]);
  }
  return bytes;
}

}  // namespace

Array parse_npy(std::span<const uint8_t> file) {
  std::string_view rest = as_text(file);
  const Header header = HeaderParser(take_header(rest)).dictionary();
  if (!header.descr || !header.fortran_order || !header.shape) {
    fail(Fault::invalid, "its header lacks one of 'descr', 'fortran_order' and 'shape'");
  }
  const ElementType type = parse_descr(*header.descr);
  const Shape& shape = *header.shape;

  int64_t size_bytes = type.bytes;
  for (const int64_t length : shape) {
    size_bytes = saturating_product(size_bytes, length);
    if (size_bytes == INT64_MAX) fail(Fault::invalid, "its shape is too large");
  }
  if (size_bytes != std::ssize(rest)) {
    fail(Fault::invalid, "it is {}: {} {} takes {} bytes, and {} follow the header",
         size_bytes > std::ssize(rest) ? "truncated" : "too long", type.name, to_text(shape),
         with_commas(size_bytes), with_commas(std::ssize(rest)));
  }

  Bytes bytes(rest.begin(), rest.end());
  if (type.big_endian) {
    for (auto item = bytes.begin(); item != bytes.end(); item += type.bytes)
      std::reverse(item, item + type.bytes);
  }
  return {type.name, shape, *header.fortran_order ? row_major(bytes, shape, type.bytes) : std::move(bytes)};
}

std::string npy_file(const Tensor& tensor, const Bytes& bytes) {
  const int item_bytes = element_bytes(tensor.type);
  std::string header = fmt::format("{}'{}{}{}', 'shape': ({}{}), }}", own_header_start,
                                   item_bytes == 1 ? '|' : '<', name_of(tensor.type)[0], item_bytes,
                                   join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  const auto data_offset = static_cast<int64_t>(version1_prefix_bytes + header.size() + 1);
  header.append(round_up(data_offset, header_alignment_bytes) - data_offset, ' ').push_back('\n');

  std::string file(magic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(bytes.begin(), bytes.end());
}

bool is_own_npy(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored))) return false;
  std::string start(version1_prefix_bytes + own_header_start.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with(magic) && start.ends_with(own_header_start);
}

}  // namespace snugc
