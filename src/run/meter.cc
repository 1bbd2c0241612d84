#include "run/meter.h"

#include <charconv>
#include <cstring>
#include <map>
#include <sstream>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "run/machine.h"
#include "run/plugin/job.h"
#include "timing/decode.h"

namespace snugc {

std::span<const EmbeddedFile> plugin_files();

namespace {

struct Listing {
  std::vector<timing::Instruction> instructions;
  std::map<std::string, uint32_t> symbols;
};

// A symbol's line has its address first and its name last. An instruction's has tabs between its address,
// encoding, mnemonic and arguments.
Listing read_listing(const std::string& text) {
  Listing listing;
  std::istringstream lines(text);
  size_t conditions_left = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string place, encoding, mnemonic, arguments;
    for (std::string* field : {&place, &encoding, &mnemonic, &arguments}) std::getline(fields, *field, '\t');
    uint32_t address = 0;
    std::from_chars(place.data() + std::min(place.find_first_not_of(' '), place.size()),
                    place.data() + place.size(), address, 16);
    if (!place.ends_with(':')) listing.symbols[line.substr(line.rfind(' ') + 1)] = address;
    if (!place.ends_with(':') || mnemonic.empty() || mnemonic[0] == '.') continue;
    timing::Instruction it =
        timing::decode(mnemonic, arguments.substr(0, arguments.find_first_of("@;<")), conditions_left > 0);
    it.address = address;
    it.bytes = encoding.find_last_not_of(' ') > 4 ? 4 : 2;
    conditions_left =
        it.kind == timing::Kind::if_then ? mnemonic.size() - 1 : std::max<size_t>(conditions_left, 1) - 1;
    listing.instructions.push_back(it);
  }
  return listing;
}

template <typename T>
void write_items(std::ostream& out, std::span<const T> items) {
  out.write(reinterpret_cast<const char*>(items.data()), static_cast<std::streamsize>(items.size_bytes()));
}

}  // namespace

std::vector<std::string> install_meter(const Target& target, const std::filesystem::path& image) {
  const std::filesystem::path directory = image.parent_path();
  std::vector<std::string> command = command_of(target.cpu->board.value().disassembler.value());
  command.push_back(image.filename().string());
  const os::ProcessResult result = os::run_process(command, directory);
  if (!result.failure.empty())
    fail(Fault::internal, "{} could not read the image ({})", command[0], result.failure);
  const Listing listing = read_listing(result.output);
  const std::optional<timing::CacheSpec> cache = flash_cache(target);
  const plugin::Job job = {
      .core = target.cpu->prices.core,
      .cache = cache.value_or(timing::CacheSpec{}),
      .flash_start = listing.symbols.at("board_flash_start"),
      .flash_bytes = cache ? static_cast<uint32_t>(target.cpu->board.value().flash_bytes) : 0,
      .marks_address = listing.symbols.at("board_marks")};
  write_file(directory / plugin::job_name, [&](std::ostream& out) {
    write_items(out, std::span(&job, 1));
    write_items(out, std::span(listing.instructions));
  });
  const EmbeddedFile& library = plugin_files()[0];
  write_file(directory / library.path, library.text);
  return {"-plugin", fmt::format("./{}", library.path)};
}

MeteredCycles read_meter(const std::filesystem::path& directory) {
  const SharedBytes file = map_file(directory / plugin::readings_name);
  std::vector<plugin::Reading> readings(file.bytes.size() / sizeof(plugin::Reading));
  invariant(readings.size() >= 2, "the meter saw a run begin and end");
  std::memcpy(readings.data(), file.bytes.data(), file.bytes.size());
  MeteredCycles cycles;
  for (size_t index = 1; index < readings.size(); ++index) {
    const auto [mark, now] = readings[index];
    if (mark == plugin::Mark::run_ends) cycles.whole = now - readings[0].cycles;
    if (mark == plugin::Mark::step_ends) cycles.steps.push_back(now - readings[index - 1].cycles);
  }
  return cycles;
}

}  // namespace snugc
