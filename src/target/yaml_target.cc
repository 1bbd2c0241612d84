#include <algorithm>
#include <bit>
#include <cctype>

#include "base/c_names.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "target/target_file.h"
#include "target/yaml.h"

namespace snugc {
namespace {

constexpr size_t most_memories = 16;
constexpr int64_t most_latency_cycles = 1'000'000;
constexpr double least_bytes_per_cycle = 0.001, most_bytes_per_cycle = 1e6;
constexpr std::string_view no_limit = "unlimited";

// A memory's name becomes a field of the context and a part of macros, in C and in C++.
constexpr std::string_view taken_names =
    " copy_start copy_wait next_copy next_step persistent read_row user weights ";

// Gives a parser's complaint the line and the key.
template <typename Parse>
auto parsed(const Yaml& value, Parse parse) {
  const std::string& text = value.text();
  try {
    return parse(text);
  } catch (const Error& error) {
    value.refuse(error.what());
  }
}

bool consists_of(const std::string& text, std::string_view beside_alphanumerics) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || beside_alphanumerics.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

std::string memory_name(const Yaml& value) {
  std::string name = to_lower(value.text());
  if (!consists_of(name, "_") || std::isalpha(name[0]) == 0 || name.size() > 32)
    value.refuse(fmt::format("'{}' must be a letter, followed by up to 31 letters, digits or underscores",
                             printable(name)));
  if (is_reserved_word(name) || taken_names.find(" " + name + " ") != std::string_view::npos ||
      name.find("snug_") != std::string::npos || name.starts_with("input") || name.starts_with("output"))
    value.refuse(fmt::format("'{}' already means something in the generated C", name));
  return name;
}

double clock_hz(const Yaml& value) {
  const std::string text = to_lower(value.text());
  std::string_view digits = text;
  const std::optional<double> hz = take_hertz(digits);
  if (!hz) value.refuse(fmt::format("'{}' needs a unit, as in 400 MHz", printable(value.text())));
  Yaml number = value;
  number.scalar = digits;
  return number.number(1 / *hz, 1e12 / *hz) * *hz;
}

int64_t power_of_two_bytes(const Yaml& value, int64_t least_bytes, int64_t most_bytes) {
  const int64_t bytes = parsed(value, parse_size_bytes);
  if (bytes < least_bytes || bytes > most_bytes || !std::has_single_bit(static_cast<uint64_t>(bytes)))
    value.refuse(fmt::format("it must be a power of two from {} to {}", least_bytes, most_bytes));
  return bytes;
}

timing::CacheSpec read_cache(const Yaml& entry) {
  constexpr int64_t most_bytes = 1 << 24, most_blocks = 32;
  entry.allow_only({"miss_cycles", "block", "line", "ways", "code", "data", "shared"});
  entry.forbid_repeats();
  timing::CacheSpec cache = {.miss_cycles = entry.at("miss_cycles").integer(1, most_latency_cycles),
                             .block_bytes = power_of_two_bytes(entry.at("block"), 4, 256)};
  const Yaml *line = entry.find("line"), *ways = entry.find("ways");
  cache.line_bytes = line ? power_of_two_bytes(*line, cache.block_bytes, most_blocks * cache.block_bytes)
                          : cache.block_bytes;
  cache.ways = ways ? ways->integer(1, 256) : 4;
  const auto size_of = [&](const char* key) {
    return entry.find(key) ? power_of_two_bytes(entry.at(key), cache.line_bytes, most_bytes) : 0;
  };
  cache.is_shared = entry.find("shared") != nullptr;
  if (cache.is_shared && (entry.find("code") || entry.find("data")))
    entry.at("shared").refuse("it stands for both 'code' and 'data'");
  cache.code_bytes = size_of(cache.is_shared ? "shared" : "code");
  cache.data_bytes = size_of(cache.is_shared ? "shared" : "data");
  return cache;
}

MemorySpec read_memory(const Yaml& entry) {
  entry.allow_only({"name", "size", "read_only", "bytes_per_cycle", "latency_cycles", "write_latency_cycles",
                    "alignment", "section", "origin", "length", "cache"});
  entry.forbid_repeats();
  MemorySpec memory{memory_name(entry.at("name"))};
  if (to_lower(entry.at("size").text()) != no_limit)
    memory.size_bytes = parsed(entry.at("size"), parse_size_bytes);
  if (memory.size_bytes == 0) entry.at("size").refuse("a memory cannot be empty");
  if (const Yaml* value = entry.find("read_only")) memory.read_only = value->boolean();
  if (const Yaml* value = entry.find("cache")) {
    if (!memory.read_only) value->refuse("only a memory with 'read_only: true' can have one");
    memory.cache = read_cache(*value);
    memory.bytes_per_cycle =
        static_cast<double>(memory.cache->block_bytes) / static_cast<double>(memory.cache->miss_cycles);
  }
  if (const Yaml* value = entry.find("bytes_per_cycle"))
    memory.bytes_per_cycle = value->number(least_bytes_per_cycle, most_bytes_per_cycle);
  if (const Yaml* value = entry.find("latency_cycles"))
    memory.read_latency_cycles = memory.write_latency_cycles = value->integer(0, most_latency_cycles);
  if (const Yaml* value = entry.find("write_latency_cycles"))
    memory.write_latency_cycles = value->integer(0, most_latency_cycles);
  if (const Yaml* value = entry.find("alignment")) {
    memory.alignment_bytes = parsed(*value, parse_size_bytes);
    if (memory.alignment_bytes < 4 || memory.alignment_bytes > 64 ||
        !std::has_single_bit(static_cast<uint64_t>(memory.alignment_bytes)))
      value->refuse("it must be 4, 8, 16, 32 or 64");
  }
  if (const Yaml* value = entry.find("section")) {
    memory.section = value->text();
    if (!consists_of(memory.section, "_.$-"))
      value->refuse("a section's name has only letters, digits and _ . $ -");
  }
  const Yaml* length = entry.find("length");
  if (const Yaml* value = entry.find("origin")) {
    const int64_t origin = parsed(*value, parse_size_bytes);
    memory.addresses = {origin, origin + parsed(length ? *length : entry.at("size"), parse_size_bytes)};
    if (length && memory.addresses->size() < memory.size_bytes) length->refuse("it is less than the size");
  } else if (length) {
    length->refuse("it needs an origin");
  }
  return memory;
}

std::vector<MemorySpec> read_memories(const Yaml& list) {
  if (list.items().size() > most_memories)
    list.refuse(fmt::format("there are more than the limit of {}", most_memories));
  std::vector<MemorySpec> memories;
  const auto has = [&](const std::string& name) {
    return std::ranges::count(memories, name, &MemorySpec::name) > 0;
  };
  for (const Yaml& entry : list.items()) {
    MemorySpec memory = read_memory(entry);
    if (has(memory.name)) entry.at("name").refuse(fmt::format("two memories are called '{}'", memory.name));
    memories.push_back(std::move(memory));
  }
  if (std::ranges::all_of(memories, &MemorySpec::read_only)) list.refuse("at least one must be writable");
  if (std::ranges::none_of(memories, &MemorySpec::read_only)) {
    if (has("flash")) list.refuse("the constants need a memory with 'read_only: true'");
    memories.push_back({"flash", true});
  }
  return memories;
}

// Keys that have their defaults are left out.
std::string memory_yaml(const MemorySpec& memory) {
  std::string text =
      fmt::format("  - name: {}\n    size: {}\n", memory.name,
                  memory.size_bytes ? std::to_string(*memory.size_bytes) : std::string(no_limit));
  const auto add = [&](bool is_set, std::string_view key, const auto& value) {
    if (is_set) append(text, "    {}: {}\n", key, value);
  };
  add(memory.read_only, "read_only", true);
  add(memory.bytes_per_cycle > 0, "bytes_per_cycle",
      fmt::format("{:.5g}", std::clamp(memory.bytes_per_cycle, least_bytes_per_cycle, most_bytes_per_cycle)));
  add(memory.read_latency_cycles > 0, "latency_cycles", memory.read_latency_cycles);
  add(memory.write_latency_cycles != memory.read_latency_cycles, "write_latency_cycles",
      memory.write_latency_cycles);
  add(memory.alignment_bytes != MemorySpec().alignment_bytes, "alignment", memory.alignment_bytes);
  add(!memory.section.empty(), "section", memory.section);
  if (memory.addresses)
    append(text, "    origin: {:#x}\n    length: {}\n", memory.addresses->first, memory.addresses->size());
  if (const std::optional<timing::CacheSpec>& cache = memory.cache) {
    append(text, "    cache: {{miss_cycles: {}, block: {}, line: {}, ways: {}", cache->miss_cycles,
           cache->block_bytes, cache->line_bytes, cache->ways);
    if (cache->code_bytes > 0)
      append(text, ", {}: {}", cache->is_shared ? "shared" : "code", cache->code_bytes);
    if (cache->data_bytes > 0 && !cache->is_shared) append(text, ", data: {}", cache->data_bytes);
    text += "}\n";
  }
  return text;
}

}  // namespace

std::string to_yaml(const Target& target) {
  std::string text = fmt::format("cpu: {}\n", target.cpu->name);
  if (target.clock_hz) append(text, "clock: {} MHz\n", *target.clock_hz / 1e6);
  if (!target.hierarchy.has_dma) text += "dma: false\n";
  append(text, "cycle_scale: {:.4g}\nmemories:\n", target.cycle_scale);
  for (const MemorySpec& memory : target.hierarchy.memories) text += memory_yaml(memory);
  return text;
}

Target read_yaml_target(std::string_view saved) {
  const Yaml root = parse_yaml(saved);
  root.allow_only({"cpu", "clock", "dma", "cycle_scale", "memories"});
  root.forbid_repeats();
  Target target;
  if (const Yaml* value = root.find("cpu"))
    target.cpu = parsed(*value, [](const std::string& name) { return &find_cpu(name); });
  if (const Yaml* value = root.find("clock")) target.clock_hz = clock_hz(*value);
  if (const Yaml* value = root.find("dma")) target.hierarchy.has_dma = value->boolean();
  if (const Yaml* value = root.find("cycle_scale"))
    target.cycle_scale = value->number(least_cycle_scale, most_cycle_scale);
  target.hierarchy.memories = read_memories(root.at("memories"));
  return target;
}

}  // namespace snugc
