#include "emit/measured.h"

#include <mutex>
#include <sstream>

#include "base/embedded.h"

namespace snugc {

std::span<const EmbeddedFile> measured_files();

namespace {

// A line has a name, its bytes, its stack, a digest for the script, and what it calls.
Measurements parse(std::string_view text) {
  std::istringstream lines{std::string(text)};
  Measurements measurements;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream words(line);
    std::string name, word;
    Measured measured;
    words >> name >> measured.bytes >> measured.stack_bytes >> word;
    while (words >> word) measured.calls.push_back(word);
    measurements.emplace(std::move(name), std::move(measured));
  }
  return measurements;
}

}  // namespace

const Measurements& measurements_for(const Cpu& cpu) {
  static std::mutex mutex;
  static std::map<std::string, Measurements> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(cpu.measured_as);
  for (const EmbeddedFile& file : measured_files()) {
    if (is_new && file.path == cpu.measured_as + ".txt") entry->second = parse(file.text);
  }
  return entry->second;
}

}  // namespace snugc
