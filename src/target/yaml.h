// A YAML document as a plain tree. Whatever a reader asks of it wrongly fails with the line, the key and the
// cause, as Fault::invalid; the caller adds the file's name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace snugc {

constexpr int most_yaml_depth = 32;
constexpr int64_t most_yaml_nodes = 1'000'000;  // with every alias expanded
constexpr int64_t most_yaml_bytes = 16 << 20;   // likewise

struct Yaml {
  enum class Kind { null, scalar, list, map };
  Kind kind = Kind::null;
  int line = 1;
  std::string key;  // in its map; for an item of a list, the list's
  std::string scalar;
  std::vector<Yaml> children;  // in the file's order. A map may repeat a key.

  [[noreturn]] void refuse(std::string_view cause) const;

  // Of a map. Keys match in any letter case, and the last of equals wins.
  const std::vector<Yaml>& entries() const;
  const Yaml* find(std::string_view name) const;
  const Yaml& at(std::string_view name) const;
  void allow_only(const std::vector<std::string>& names) const;
  void forbid_repeats() const;

  const std::vector<Yaml>& items() const;
  const std::string& text() const;
  double number(double least, double most) const;
  int64_t integer(int64_t least, int64_t most) const;
  bool boolean() const;
};

// Takes the bytes of a file, as saved.
Yaml parse_yaml(std::string_view saved);

}  // namespace snugc
