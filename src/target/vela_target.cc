// Vela's configuration. A system says what is on each of two ports, and a memory mode says which port holds
// the constants, the arena and the cache.
#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "target/settings_text.h"
#include "target/target_file.h"
#include "target/yaml.h"

namespace snugc {
namespace {

constexpr size_t most_ancestors = 64;

// Each is a map of scalars whose key is the section's name, which gives the values YAML's checks and
// messages.
using Sections = std::vector<Yaml>;

Sections read_sections(const std::string& text) {
  Sections sections;
  std::istringstream lines(text);
  int number = 1;
  for (std::string whole; std::getline(lines, whole); ++number) {
    const std::string_view line = trimmed(std::string_view(whole).substr(0, whole.find_first_of(";#")));
    if (line.empty()) continue;
    if (number > most_yaml_nodes)
      fail(Fault::invalid, "it passes the limit of {} lines", with_commas(most_yaml_nodes));
    const size_t equals = line.find_first_of("=:");
    if (line.starts_with('[') && line.ends_with(']')) {
      sections.push_back({Yaml::Kind::map, number, std::string(trimmed(line.substr(1, line.size() - 2)))});
    } else if (equals == std::string_view::npos || sections.empty()) {
      fail(Fault::invalid, "line {}: expected {}, not '{}'", number,
           sections.empty() ? "a [section]" : "key=value", printable(line.substr(0, 60)));
    } else {
      sections.back().children.push_back({Yaml::Kind::scalar, number,
                                          std::string(trimmed(line.substr(0, equals))),
                                          std::string(trimmed(line.substr(equals + 1)))});
    }
  }
  return sections;
}

// A section with what it inherits.
struct Resolved {
  Yaml values;
  std::vector<std::string> lineage;

  bool descends_from(std::string_view part) const {
    return to_lower(join(lineage, " ")).find(part) != std::string::npos;
  }
};

Resolved resolve(const Sections& sections, const std::string& part, const std::string& name) {
  const Yaml root{.kind = Yaml::Kind::map, .children = sections};
  root.forbid_repeats();
  // Vela would give its keys to every section, ahead of those that the section inherits.
  if (const Yaml* defaults = root.find("DEFAULT"); defaults && !defaults->children.empty())
    defaults->refuse("snugc does not apply this section; move its keys to one that the others inherit");
  const Yaml* section = root.find(part + "." + name);
  if (!section) {
    std::vector<std::string> names;
    for (const Yaml& other : sections) {
      if (to_lower(other.key).starts_with(to_lower(part) + "."))
        names.push_back(printable(other.key.substr(part.size() + 1)));
    }
    fail(Fault::invalid, "there is no section [{}.{}]; --{} takes {}", part, printable(name),
         replace_all(to_lower(part), "_", "-"),
         names.empty() ? "a section of that kind, and the file has none" : join(names, ", "));
  }
  Resolved resolved{{Yaml::Kind::map, section->line, section->key}};
  while (true) {
    section->forbid_repeats();
    resolved.lineage.push_back(section->key);
    resolved.values.children.insert(resolved.values.children.begin(), section->children.begin(),
                                    section->children.end());
    const Yaml* parent = section->find("inherit");
    if (!parent) return resolved;
    section = root.find(parent->text());
    if (!section) parent->refuse(fmt::format("there is no section [{}]", printable(parent->text())));
    if (std::ranges::count(resolved.lineage, section->key) > 0)
      parent->refuse(printable(
          fmt::format("it goes in a circle: {} -> {}", join(resolved.lineage, " -> "), section->key)));
    if (resolved.lineage.size() > most_ancestors)
      parent->refuse(fmt::format("it goes deeper than the limit of {}", most_ancestors));
  }
}

// In lower case. Vela's default for a port is Sram, and for an area Axi0: each the first word.
std::string one_of(const Yaml& section, const std::string& key, const std::vector<std::string>& words) {
  const Yaml* value = section.find(key);
  std::string word = to_lower(value ? value->text() : words[0]);
  if (std::ranges::find(words, word, to_lower) == words.end())
    value->refuse(fmt::format("'{}' is not one of {}", printable(value->text()), join(words, ", ")));
  return word;
}

MemorySpec memory_of(const Resolved& system, const std::string& kind, bool is_on_second_port,
                     int port_bytes) {
  const auto number = [&](const char* property, double fallback, double least) {
    const Yaml* value = system.values.find(kind + property);
    return value ? value->number(least, 1e6) : fallback;
  };
  if (port_bytes == 0) port_bytes = system.descends_from("u65") || system.descends_from("u85") ? 16 : 8;
  return {.name = kind.ends_with("flash") ? "flash" : kind,
          .bytes_per_cycle =
              port_bytes * number("_clock_scale", 1, 1e-4) * std::max(number("_ports_used", 1, 0), 1.0),
          .read_latency_cycles = static_cast<int64_t>(number("_read_latency", 0, 0)),
          .write_latency_cycles = static_cast<int64_t>(number("_write_latency", 0, 0)),
          .port = is_on_second_port ? 1 : 0,
          .burst_bytes = std::max(static_cast<int64_t>(number("_burst_length", 1, 0)), int64_t{1})};
}

std::vector<MemorySpec> memories_of(const Resolved& system, const Yaml& mode, int port_bytes) {
  const auto kind_in = [&](const char* area) {
    return one_of(system.values, one_of(mode, area, {"Axi0", "Axi1"}) + "_port",
                  {"Sram", "Dram", "OnChipFlash", "OffChipFlash"});
  };
  const std::string cache = kind_in("cache_mem_area"), arena = kind_in("arena_mem_area");
  const auto refuse = [&](const char* area, const char* needs, const std::string& kind) {
    const Yaml* value = mode.find(area);
    (value ? *value : mode)
        .refuse(fmt::format("it must be {}, but that port of [{}] has {}", needs,
                            printable(system.values.key), kind));
  };
  if (cache != "sram") refuse("cache_mem_area", "Sram", cache);
  if (arena.ends_with("flash")) refuse("arena_mem_area", "Sram or Dram", arena);

  const auto memory_in = [&](const char* area) {
    return memory_of(system, kind_in(area), one_of(mode, area, {"Axi0", "Axi1"}) == "axi1", port_bytes);
  };
  std::vector<MemorySpec> memories = {memory_in("cache_mem_area")};
  if (const Yaml* value = mode.find("arena_cache_size"))
    memories[0].size_bytes = value->integer(0, int64_t{1} << 40);
  if (arena != cache) memories.push_back(memory_in("arena_mem_area"));
  MemorySpec& fixed = memories.emplace_back(memory_in("const_mem_area"));
  fixed.read_only = true;
  if (fixed.name != "flash") fixed.name += "_constants";
  return memories;
}

}  // namespace

Target read_vela_target(std::string_view saved, const std::string& system_config,
                        const std::string& memory_mode, int port_bytes) {
  const Sections sections = read_sections(settings_text(saved));
  const Resolved mode = resolve(sections, "Memory_Mode", memory_mode.empty() ? "Shared_Sram" : memory_mode);
  mode.values.allow_only(
      {"inherit", "const_mem_area", "arena_mem_area", "cache_mem_area", "arena_cache_size"});
  const bool spills = one_of(mode.values, "arena_mem_area", {"Axi0", "Axi1"}) !=
                      one_of(mode.values, "cache_mem_area", {"Axi0", "Axi1"});
  const char* fallback = spills ? "Ethos_U65_Client_Server" : "Ethos_U55_High_End_Embedded";
  const Resolved system =
      resolve(sections, "System_Config", system_config.empty() ? fallback : system_config);

  Target target{.hierarchy = {memories_of(system, mode.values, port_bytes)}};
  if (const Yaml* value = system.values.find("core_clock")) target.clock_hz = value->number(1, 1e12);
  return target;
}

}  // namespace snugc
