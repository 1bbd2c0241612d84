#include "import/c_array.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "base/text.h"

namespace snugc {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Words and numbers, string literals, and single marks. Comments are skipped.
class Tokens {
 public:
  explicit Tokens(std::string_view source) : rest_(source) { advance(); }

  std::string_view current() const { return current_; }  // empty at the end
  int64_t line() const { return line_; }

  bool accept(std::string_view token) {
    if (current_ != token) return false;
    advance();
    return true;
  }

  void advance() {
    while (!rest_.empty()) {
      current_ = rest_.substr(0, next_length());
      rest_.remove_prefix(current_.size());
      line_ += std::ranges::count(current_, '\n');
      const bool is_comment = current_.starts_with("//") || current_.starts_with("/*");
      if (!is_comment && std::isspace(static_cast<unsigned char>(current_[0])) == 0) return;
    }
    current_ = {};
  }

 private:
  size_t next_length() const {
    if (rest_.starts_with("//")) return rest_.find('\n');
    if (rest_.starts_with("/*")) return std::min(rest_.find("*/", 2), rest_.size()) + 2;
    if (is_word_character(rest_[0]))
      return std::ranges::find_if_not(rest_, is_word_character) - rest_.begin();
    if (rest_[0] != '"') return 1;
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"' && rest_[end] != '\n') end += rest_[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  std::string_view rest_;
  std::string_view current_;
  int64_t line_ = 1;
};

// Takes up to `most_digits` from the front of the text.
std::optional<uint8_t> take_byte(std::string_view& text, int base, size_t most_digits = SIZE_MAX) {
  uint8_t value = 0;
  const std::string_view digits = text.substr(0, most_digits);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - digits.begin());
  return value;
}

std::optional<uint8_t> byte_of(std::string_view number) {
  const bool is_hex = number.starts_with("0x") || number.starts_with("0X");
  const int base = is_hex ? 16 : number.starts_with('0') ? 8 : 10;
  number.remove_prefix(is_hex ? 2 : 0);
  const std::optional<uint8_t> value = take_byte(number, base);
  return number.empty() || number == "u" || number == "U" ? value : std::nullopt;
}

// The text follows a backslash.
std::optional<uint8_t> take_escape(std::string_view& text) {
  constexpr std::string_view letters = "abfnrtv\\'\"?", meanings = "\a\b\f\n\r\t\v\\'\"?";
  if (text.empty()) return std::nullopt;
  if (std::isdigit(static_cast<unsigned char>(text[0])) != 0) return take_byte(text, 8, 3);
  const char letter = text[0];
  text.remove_prefix(1);
  if (letter == 'x') return take_byte(text, 16);
  const size_t index = letters.find(letter);
  return index == std::string_view::npos ? std::nullopt : std::optional<uint8_t>(meanings[index]);
}

bool append_string(std::string_view literal, std::vector<uint8_t>& bytes) {
  for (literal.remove_prefix(1); !literal.empty() && literal[0] != '"';) {
    const char first = literal[0];
    literal.remove_prefix(1);
    const std::optional<uint8_t> byte = first == '\\' ? take_escape(literal) : std::optional<uint8_t>(first);
    if (!byte) return false;
    bytes.push_back(*byte);
  }
  return !literal.empty();
}

// False where it meets something else, which is then the current token.
bool read_initializer(Tokens& tokens, std::vector<uint8_t>& bytes) {
  const bool is_braced = tokens.accept("{");
  if (tokens.current().starts_with('"')) {
    for (; tokens.current().starts_with('"'); tokens.advance()) {
      if (!append_string(tokens.current(), bytes)) return false;
    }
    return tokens.accept(is_braced ? "}" : ";");
  }
  while (is_braced && !tokens.accept("}")) {
    const bool is_negative = tokens.accept("-");
    const std::optional<uint8_t> byte = byte_of(tokens.current());
    if (!byte) return false;
    bytes.push_back(static_cast<uint8_t>(is_negative ? -*byte : *byte));
    tokens.advance();
    if (!tokens.accept(",")) return tokens.accept("}");
  }
  return is_braced;
}

}  // namespace

std::vector<CArray> find_c_arrays(std::string_view source) {
  constexpr size_t least_bytes = 8;
  std::vector<CArray> arrays;
  std::string_view previous, name;
  for (Tokens tokens(source); !tokens.current().empty();) {
    const std::string_view token = tokens.current();
    tokens.advance();
    if (token == "[") name = previous;
    previous = token;
    if (token != "=") continue;
    CArray array;
    const bool is_whole = read_initializer(tokens, array.bytes);
    if (array.bytes.size() < least_bytes) continue;
    array.name = name.substr(0, 64);
    if (!is_whole) {
      array.fault = tokens.current().empty()
                        ? "the file ends within it"
                        : fmt::format("line {} has '{}', which is no byte", tokens.line(),
                                      printable(tokens.current().substr(0, 24)));
    }
    arrays.push_back(std::move(array));
  }
  return arrays;
}

}  // namespace snugc
