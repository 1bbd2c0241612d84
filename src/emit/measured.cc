#include "emit/measured.h"

#include <sstream>

#include "base/embedded.h"

namespace snugc {

std::span<const EmbeddedFile> measured_files();

namespace {

// A line has a name, its bytes, its stack, a digest for the script, and what it calls.
Measurements parse(std::string_view path) {
  std::istringstream lines(std::string(std::ranges::find(measured_files(), path, &EmbeddedFile::path)->text));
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

const Measurements& measurements_for(const Target& target) {
  static const Measurements host = parse("x86-64.txt"), m4 = parse("cortex-m4.txt"),
                            m7 = parse("cortex-m7.txt"), m55 = parse("cortex-m55.txt");
  if (target.instructions == InstructionSet::avx2) return host;
  if (target.instructions == InstructionSet::helium) return m55;
  return target.cpu == "cortex-m7" ? m7 : m4;
}

}  // namespace snugc
