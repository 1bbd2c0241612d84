#include <gtest/gtest.h>

#include <filesystem>

#include "base/text.h"
#include "support/faults.h"
#include "target/target_file.h"

namespace snugc {
namespace {

const std::string chip = R"(cpu: cortex-m55
clock: 400 MHz
memories:
  - name: sram
    size: 64 KiB
    bytes_per_cycle: 8
    alignment: 32
    section: .dtcm
  - name: flash
    size: 16 MiB
    read_only: true
    latency_cycles: 64
)";

std::string summary(const Target& target) {
  std::string text = fmt::format("{} {}", target.cpu ? target.cpu->name : "", target.clock_hz.value_or(0));
  for (const MemorySpec& m : target.hierarchy.memories) {
    append(text, "; {} {} {} {} {}/{} {} {}", m.name, m.read_only ? "ro" : "rw", m.size_bytes.value_or(-1),
           m.bytes_per_cycle, m.read_latency_cycles, m.write_latency_cycles, m.alignment_bytes, m.section);
  }
  return text;
}

std::string as_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

std::vector<std::string> as_people_save(const std::string& text) {
  return {"\xEF\xBB\xBF" + text,
          replace_all(text, "\n", "\r\n"),
          as_utf16(text),
          replace_all(text, "\n", "  \n\n"),
          text.substr(0, text.size() - 1),
          replace_all(replace_all(text, "=", " = "), " ", "\xC2\xA0")};
}

TEST(YamlTarget, DescribesTheCacheOfItsFlash) {
  const auto with_cache = [](const std::string& text) {
    return read_yaml_target(chip + "    cache: {" + text + "}\n");
  };
  const Target target = with_cache("miss_cycles: 4, block: 16, line: 32, ways: 2, shared: 8 KiB");
  const timing::CacheSpec cache = flash_cache(target).value();
  EXPECT_EQ(fmt::format("{} {} {} {} {} {} {}", cache.miss_cycles, cache.block_bytes, cache.line_bytes,
                        cache.ways, cache.code_bytes, cache.data_bytes, cache.is_shared),
            "4 16 32 2 8192 8192 true");
  EXPECT_EQ(target.hierarchy.memories[1].bytes_per_cycle, 4);
  EXPECT_FALSE(flash_cache(read_yaml_target(chip)));
  for (const char* bad :
       {"block: 8", "miss_cycles: 4, block: 12", "miss_cycles: 4, block: 16, line: 8",
        "miss_cycles: 4, block: 8, data: 4", "miss_cycles: 4, block: 8, code: 64, shared: 64"})
    EXPECT_THROW(with_cache(bad), Error) << bad;
}

TEST(YamlTarget, GivesEveryFigure) {
  EXPECT_EQ(summary(read_yaml_target(chip)),
            "cortex-m55 400000000; sram rw 65536 8 0/0 32 .dtcm; flash ro 16777216 0 64/64 16 ");
}

TEST(YamlTarget, AMemoryMayMergeOthersAndOverrideThem) {
  const Target target = read_yaml_target(
      "memories:\n- &a {name: a, size: 1K}\n- &b {name: b, size: 2K, latency_cycles: 7}\n- {<<: [*a, *b], "
      "name: c}");
  const MemorySpec& merged = target.hierarchy.memories.at(2);
  EXPECT_EQ(std::tuple(merged.name, merged.size_bytes, merged.read_latency_cycles), std::tuple("c", 1024, 7));
}

TEST(YamlTarget, IsTheSameHoweverItWasSaved) {
  std::vector<std::string> variants = as_people_save(chip);
  variants.push_back(
      replace_all(replace_all(chip, "size: 64 KiB", "Size: 64 KIB"), "cpu: cortex", "CPU: Cortex"));
  variants.push_back(replace_all(chip, "\n", "  # 5 \xB5s \xC2\x85 in Latin-1\x1A\n"));
  variants.push_back(
      replace_all(replace_all(replace_all(chip, ": ", ":\t"), "- ", "-\t"), "\n", "\t\n\t\n\t# \n"));
  variants.push_back("%YAML 1.2\n---\n" + chip + "...\n");
  for (const std::string& saved : variants)
    EXPECT_EQ(summary(read_yaml_target(saved)), summary(read_yaml_target(chip)));
}

TEST(YamlTarget, AFaultHasItsLineItsKeyAndItsCause) {
  const std::vector<std::array<const char*, 5>> faults = {
      {"64 KiB", "64 KiBs", "line 5", "size", "64 KiBs"},
      {"bytes_per_cycle: 8", "bytes_per_cycel: 8", "line 6", "bytes_per_cycel", "bytes_per_cycle"},
      {"bytes_per_cycle: 8", "bytes_per_cycle: -8", "line 6", "bytes_per_cycle", "-8"},
      {"alignment: 32", "alignment: 24", "line 7", "alignment", "4, 8, 16, 32 or 64"},
      {".dtcm", "'a\"); evil'", "line 8", "section", "only letters"},
      {"name: flash", "name: SRAM", "line 9", "name", "two memories"},
      {"name: sram", "name: int", "line 4", "name", "already means"},
      {"true", "maybe", "line 11", "read_only", "maybe"},
      {"cortex-m55", "cortex-m5", "line 1", "cpu", "did you mean"},
      {"400 MHz", "400", "line 2", "clock", "needs a unit"},
      {"    size: 64 KiB\n", "", "line 4", "size", "size"},
      {"size: 64 KiB", "size 64 KiB", "line 5", "not valid YAML", "':'"},
      {".dtcm", "'.dtcm", "line 8", "not valid YAML", "end"},
      {".dtcm", "*dtcm", "line 8", "not valid YAML", "&dtcm"},
      {".dtcm", "&a [*a]", "line 8", "alias", "contains it"},
      {".dtcm", "~", "line 8", "section", "missing"},
      {"memories:", "---\nmemories:", "line 4", "", "second document"},
      {"    size: 64 KiB", "\tsize: 64 KiB", "line 5", "", "tab"}};
  for (const auto& fault : faults) {
    for (const char* part : {fault[2], fault[3], fault[4]})
      EXPECT_TRUE(fails_with(Fault::invalid, part, [&] {
        read_yaml_target(replace_all(chip, fault[0], fault[1]));
      })) << part;
  }
}

TEST(YamlTarget, AliasesCannotExplode) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 30; ++level) append(text, "a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_TRUE(fails_with(Fault::invalid, "limit", [&] { read_yaml_target(text); }));
}

TEST(YamlTarget, EveryExampleLoads) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SNUGC_TARGETS)) {
    EXPECT_NE(load_target({entry.path().string()}).cpu->name, "portable") << entry.path();
    ++count;
  }
  EXPECT_GE(count, 4);
}

const std::string systems = R"(; two ports
[System_Config.Ethos_U55_High_End_Embedded]
core_clock=500e6
axi0_port=Sram
axi1_port=OffChipFlash
OffChipFlash_clock_scale=0.125
OffChipFlash_read_latency=64
[System_Config.Ethos_U65_Client_Server]
inherit=System_Config.Ethos_U55_High_End_Embedded
axi1_port=Dram
Dram_clock_scale=0.75
Dram_write_latency=250
[Memory_Mode.Sram_Only]
[Memory_Mode.Shared_Sram]
const_mem_area=Axi1
[Memory_Mode.Dedicated_Sram]
inherit=Memory_Mode.Shared_Sram
arena_mem_area=Axi1
arena_cache_size=393216
)";

TEST(VelaTarget, EachModeHasItsMemoriesAndItsDefaultSystem) {
  EXPECT_EQ(summary(read_vela_target(systems, "", "")),
            " 500000000; sram rw -1 8 0/0 16 ; flash ro -1 1 64/0 16 ");
  EXPECT_EQ(summary(read_vela_target(systems, "", "Sram_Only")),
            " 500000000; sram rw -1 8 0/0 16 ; sram_constants ro -1 8 0/0 16 ");
  EXPECT_EQ(
      summary(read_vela_target(systems, "", "dedicated_sram")),
      " 500000000; sram rw 393216 16 0/0 16 ; dram rw -1 12 0/250 16 ; dram_constants ro -1 12 0/250 16 ");
}

TEST(VelaTarget, IsTheSameHoweverItWasSaved) {
  std::vector<std::string> variants = as_people_save(systems);
  variants.insert(variants.end(), {to_upper(systems), replace_all(systems, "=", "\t= ")});
  for (const std::string& saved : variants)
    EXPECT_EQ(summary(read_vela_target(saved, "", "Dedicated_Sram")),
              summary(read_vela_target(systems, "", "Dedicated_Sram")));
}

TEST(VelaTarget, FaultsAreNamed) {
  const auto refuses = [](const std::string& text, const char* system, const char* mode, const char* cause) {
    return fails_with(Fault::invalid, cause, [&] { read_vela_target(text, system, mode); });
  };
  EXPECT_TRUE(refuses(systems, "", "Shared", "--memory-mode takes Sram_Only, Shared_Sram, Dedicated_Sram"));
  EXPECT_TRUE(refuses(systems, "Ethos_U55_High_End_Embedded", "Dedicated_Sram", "line 18"));
  EXPECT_TRUE(refuses(replace_all(systems, "const_mem_area=Axi1", "inherit=Memory_Mode.Dedicated_Sram"), "",
                      "", "circle"));
  EXPECT_TRUE(refuses(replace_all(systems, "0.125", "fast"), "", "", "line 6"));
  EXPECT_TRUE(refuses(systems + "stray\n", "", "", "line 20"));
}

}  // namespace
}  // namespace snugc
