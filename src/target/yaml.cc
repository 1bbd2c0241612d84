#include "target/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "target/settings_text.h"

namespace snugc {
namespace {

[[noreturn]] void fail_at(int line, std::string_view cause) {
  fail(Fault::invalid, "line {}: {}", line, cause);
}

// A key that the map has already, or that an earlier parent gave it, is not taken.
void inherit(Yaml& map, const std::vector<Yaml>& parents) {
  std::set<std::string> keys;
  for (const Yaml& entry : map.children) keys.insert(to_lower(entry.key));
  std::vector<Yaml> inherited;
  for (const Yaml& parent : parents) {
    std::ranges::copy_if(parent.entries(), std::back_inserter(inherited),
                         [&](const Yaml& entry) { return !keys.contains(to_lower(entry.key)); });
    for (const Yaml& entry : parent.entries()) keys.insert(to_lower(entry.key));
  }
  map.children.insert(map.children.begin(), inherited.begin(), inherited.end());
}

std::string text_of(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

int line_of(const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; }

class Parser {
 public:
  explicit Parser(const std::string& text) : text_(text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()), text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // It lasts until the next call. Once the text has ended, its type is YAML_NO_EVENT.
  const yaml_event_t& next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) refuse();
    return event_;
  }

 private:
  [[noreturn]] void refuse() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const auto lines_before = [&](size_t offset) {
      return static_cast<int>(std::ranges::count(std::string_view(text_).substr(0, offset), '\n'));
    };
    const int line = parser_.error == YAML_READER_ERROR
                         ? lines_before(parser_.problem_offset) + 1
                         : std::min(line_of(parser_.problem_mark), lines_before(text_.size()));
    const std::string cause = fmt::format("not valid YAML: {}", parser_.problem);
    if (parser_.context == nullptr || line_of(parser_.context_mark) >= line) fail_at(line, cause);
    // A key or a quotation that is never finished shows only later.
    if (parser_.error == YAML_SCANNER_ERROR) fail_at(line_of(parser_.context_mark), cause);
    fail_at(line, fmt::format("{}, {} that starts on line {}", cause, parser_.context,
                              line_of(parser_.context_mark)));
  }

  const std::string& text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

class TreeBuilder {
 public:
  // Null if there is no further document.
  Yaml read_document(Parser& parser) {
    for (;;) {
      const yaml_event_t& event = parser.next();
      const int line = line_of(event.start_mark);
      switch (event.type) {
        case YAML_SCALAR_EVENT: add(scalar_of(event), text_of(event.data.scalar.anchor)); break;
        case YAML_ALIAS_EVENT: add_alias(text_of(event.data.alias.anchor), line); break;
        case YAML_SEQUENCE_START_EVENT:
          start(Yaml::Kind::list, line, text_of(event.data.sequence_start.anchor));
          break;
        case YAML_MAPPING_START_EVENT:
          start(Yaml::Kind::map, line, text_of(event.data.mapping_start.anchor));
          break;
        case YAML_SEQUENCE_END_EVENT:
        case YAML_MAPPING_END_EVENT: finish(); break;
        case YAML_DOCUMENT_END_EVENT:
        case YAML_NO_EVENT: return std::move(root_);
        default: break;
      }
    }
  }

 private:
  struct Open {
    Yaml node;
    std::string anchor;
    std::optional<Yaml> key;   // that waits for its value
    std::vector<Yaml> merged;  // the maps that `<<` names, the one that wins first
  };

  static Yaml scalar_of(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string value(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_null =
        scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr &&
        (value.empty() || value == "~" || value == "null" || value == "Null" || value == "NULL");
    if (is_null) return {.line = line_of(event.start_mark)};
    return {.kind = Yaml::Kind::scalar, .line = line_of(event.start_mark), .scalar = value};
  }

  void add_alias(const std::string& anchor, int line) {
    if (std::ranges::count(open_, anchor, &Open::anchor) > 0)
      fail_at(line, "an alias refers to what contains it");
    if (!anchored_.contains(anchor))
      fail_at(line, fmt::format("not valid YAML: there is no anchor '&{}' above", printable(anchor)));
    charge(anchored_[anchor], line, std::ssize(open_));
    add(anchored_[anchor], "");
  }

  void charge_one(const Yaml& node, int line, int64_t depth) {
    if (depth > most_yaml_depth)
      fail_at(line, fmt::format("it nests deeper than the limit of {}", most_yaml_depth));
    bytes_ += std::ssize(node.key) + std::ssize(node.scalar);
    if (++nodes_ <= most_yaml_nodes && bytes_ <= most_yaml_bytes) return;
    fail_at(line, fmt::format("with its aliases expanded, it passes the limit of {} values or {} bytes",
                              with_commas(most_yaml_nodes), with_commas(most_yaml_bytes)));
  }

  void charge(const Yaml& node, int line, int64_t depth) {
    charge_one(node, line, depth);
    for (const Yaml& child : node.children) charge(child, line, depth + 1);
  }

  void start(Yaml::Kind kind, int line, const std::string& anchor) {
    open_.push_back({{.kind = kind, .line = line}, anchor, std::nullopt});
    charge_one(open_.back().node, line, std::ssize(open_));
  }

  void finish() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (!closed.merged.empty()) inherit(closed.node, closed.merged);
    add(std::move(closed.node), closed.anchor);
  }

  void name(Yaml& node, const std::string& key) {
    node.key = key;
    charge_one(node, node.line, 0);
    if (node.kind != Yaml::Kind::list) return;
    for (Yaml& item : node.children) name(item, key);
  }

  void add(Yaml node, const std::string& anchor) {
    if (!anchor.empty()) {
      charge(node, node.line, 0);
      anchored_[anchor] = node;
    }
    if (open_.empty()) {
      root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.kind == Yaml::Kind::list) {
      charge_one(node, node.line, 0);
      parent.node.children.push_back(std::move(node));
    } else if (!parent.key) {
      if (node.kind != Yaml::Kind::scalar) fail_at(node.line, "a key must be plain text");
      parent.key = std::move(node);
    } else {
      add_entry(parent, std::exchange(parent.key, std::nullopt).value(), std::move(node));
    }
  }

  void add_entry(Open& map, const Yaml& key, Yaml value) {
    value.line = key.line;
    name(value, key.scalar);
    if (key.scalar != "<<") {
      map.node.children.push_back(std::move(value));
    } else if (value.kind == Yaml::Kind::list) {
      std::ranges::move(value.children, std::back_inserter(map.merged));
    } else {
      map.merged.push_back(std::move(value));
    }
  }

  Yaml root_;
  std::vector<Open> open_;
  std::map<std::string, Yaml> anchored_;
  int64_t nodes_ = 0;
  int64_t bytes_ = 0;
};

// The parser is strict about tabs, and refuses all of a file for one byte of Latin-1 in a comment.
std::string fit_for_parser(const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line[start] != '#' && line.find('\t') < start)
      fail_at(number, "it is indented with a tab; YAML needs spaces");
    std::ranges::replace(line, '\t', ' ');
    result += printable(line) + '\n';
  }
  return result;
}

}  // namespace

void Yaml::refuse(std::string_view cause) const {
  fail_at(line, key.empty() ? std::string(cause) : fmt::format("{}: {}", printable(key), cause));
}

const std::vector<Yaml>& Yaml::entries() const {
  if (kind != Kind::map) refuse("expected lines of the form 'key: value'");
  return children;
}

const Yaml* Yaml::find(std::string_view name) const {
  const Yaml* found = nullptr;
  for (const Yaml& entry : entries()) {
    if (entry.key.size() == name.size() && to_lower(entry.key) == to_lower(name)) found = &entry;
  }
  return found;
}

const Yaml& Yaml::at(std::string_view name) const {
  const Yaml* found = find(name);
  if (!found) refuse(fmt::format("the key '{}' is missing", name));
  return *found;
}

void Yaml::allow_only(const std::vector<std::string>& names) const {
  for (const Yaml& entry : entries()) {
    if (std::ranges::find(names, to_lower(entry.key), to_lower) == names.end())
      entry.refuse("no such key; the keys here are " + join(names, ", "));
  }
}

void Yaml::forbid_repeats() const {
  std::set<std::string> seen;
  for (const Yaml& entry : entries()) {
    if (!seen.insert(to_lower(entry.key)).second) entry.refuse("the key is given twice");
  }
}

const std::vector<Yaml>& Yaml::items() const {
  if (kind != Kind::list) refuse("expected a list");
  return children;
}

const std::string& Yaml::text() const {
  if (kind != Kind::scalar) refuse(kind == Kind::null ? "the value is missing" : "expected a single value");
  return scalar;
}

double Yaml::number(double least, double most) const {
  const std::string digits = replace_all(std::string(trimmed(text())), "_", "");
  const double value = number_in<double>(digits.substr(digits.starts_with('+') ? 1 : 0)).value_or(NAN);
  if (std::isnan(value)) refuse(fmt::format("'{}' is not a number", printable(scalar)));
  if (value < least || value > most)
    refuse(fmt::format("{} is not between {} and {}", printable(scalar), least, most));
  return value;
}

int64_t Yaml::integer(int64_t least, int64_t most) const {
  constexpr double most_exact = 0x1p53;
  const double value = number(std::max(static_cast<double>(least), -most_exact),
                              std::min(static_cast<double>(most), most_exact));
  if (value != std::floor(value)) refuse(fmt::format("{} is not a whole number", printable(scalar)));
  return static_cast<int64_t>(value);
}

bool Yaml::boolean() const {
  const std::string word = to_lower(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word != "false" && word != "no" && word != "off")
    refuse(fmt::format("'{}' is neither true nor false", printable(scalar)));
  return false;
}

Yaml parse_yaml(std::string_view saved) {
  const std::string text = fit_for_parser(settings_text(saved));
  Parser parser(text);
  Yaml root = TreeBuilder().read_document(parser);
  if (const Yaml rest = TreeBuilder().read_document(parser); rest.kind != Yaml::Kind::null)
    fail_at(rest.line, "a second document starts here");
  if (root.kind == Yaml::Kind::null) fail(Fault::invalid, "the file is empty");
  return root;
}

}  // namespace snugc
