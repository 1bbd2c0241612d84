#include "target/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/saved_text.h"
#include "base/text.h"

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

class TreeBuilder : public YAML::EventHandler {
 public:
  Yaml root;

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.line = mark.line + 1}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                const std::string& value) override {
    add({.kind = Yaml::Kind::scalar, .line = mark.line + 1, .scalar = value}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchored_.contains(anchor)) fail_at(mark.line + 1, "an alias refers to what contains it");
    charge(anchored_[anchor], mark.line + 1, std::ssize(open_));
    add(anchored_[anchor], YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    start(Yaml::Kind::list, mark.line + 1, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    start(Yaml::Kind::map, mark.line + 1, anchor);
  }
  void OnSequenceEnd() override { finish(); }
  void OnMapEnd() override { finish(); }

 private:
  struct Open {
    Yaml node;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;   // that waits for its value
    std::vector<Yaml> merged;  // the maps that `<<` names, the one that wins first
  };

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

  void start(Yaml::Kind kind, int line, YAML::anchor_t anchor) {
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

  void add(Yaml node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, node.line, 0);
      anchored_[anchor] = node;
    }
    if (open_.empty()) {
      root = std::move(node);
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

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchored_;
  int64_t nodes_ = 0;
  int64_t bytes_ = 0;
};

// YAML forbids them, and its parser's message would not say so.
void refuse_indenting_tabs(const std::string& text) {
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const size_t start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line[start] != '#' && line.find('\t') < start)
      fail_at(number, "it is indented with a tab; YAML needs spaces");
  }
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
  const char* const end = digits.data() + digits.size();
  double value = NAN;
  if (std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), end, value).ptr != end ||
      std::isnan(value))
    refuse(fmt::format("'{}' is not a number", printable(scalar)));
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
  if (std::ssize(saved) > most_yaml_bytes)
    fail(Fault::invalid, "it is larger than the limit of {} bytes", with_commas(most_yaml_bytes));
  const std::string text = plain_text(saved);
  refuse_indenting_tabs(text);
  std::istringstream stream(text);
  TreeBuilder builder, rest;
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    parser.HandleNextDocument(rest);
  } catch (const YAML::Exception& error) {
    fail_at(error.mark.line + 1, "not valid YAML: " + printable(error.msg));
  }
  if (rest.root.kind != Yaml::Kind::null) fail_at(rest.root.line, "a second document starts here");
  if (builder.root.kind == Yaml::Kind::null) fail(Fault::invalid, "the file is empty");
  return std::move(builder.root);
}

}  // namespace snugc
