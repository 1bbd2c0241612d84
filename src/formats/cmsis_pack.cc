#include "formats/cmsis_pack.h"

#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

std::string accepting(std::string_view attribute, std::initializer_list<const char*> values) {
  std::string lines;
  for (const char* value : values) append(lines, "      <accept {}=\"{}\"/>\n", attribute, value);
  return lines;
}

// The lines of a condition on the device. Any core that has the CPU's instructions gives the same results.
std::optional<std::string> device_condition(std::string_view cpu) {
  std::string thumb2 =
      accepting("Dcore", {"Cortex-M3", "Cortex-M4", "Cortex-M7", "Cortex-M33", "Cortex-M35P", "Cortex-M52",
                          "Cortex-M55", "Cortex-M85", "ARMV8MML", "ARMV81MML"});
  if (cpu == "portable") return "";
  if (cpu == "cortex-m0plus" || cpu == "cortex-m23")
    return accepting("Dcore", {"Cortex-M0", "Cortex-M0+", "Cortex-M1", "Cortex-M23", "ARMV8MBL"}) + thumb2;
  if (cpu == "cortex-m3") return thumb2;
  if (cpu == "cortex-m4" || cpu == "cortex-m7" || cpu == "cortex-m33")
    return accepting("Dcore", {"Cortex-M4", "Cortex-M7"}) + accepting("Ddsp", {"DSP"});
  if (cpu == "cortex-m55" || cpu == "cortex-m85") return accepting("Dmve", {"MVE", "FP_MVE"});
  return std::nullopt;
}

std::string_view category_of(const Module& module, const std::string& file) {
  if (file == module.name + ".h") return "header";
  return file.ends_with(".c") ? "sourceC" : "other";
}

}  // namespace

void check_pack(std::string_view name, const Cpu& cpu) {
  constexpr size_t least_characters = 3, most_characters = 32;
  if (name.size() < least_characters || name.size() > most_characters)
    fail(Fault::invalid, "a CMSIS pack needs a --name of {} to {} characters", least_characters,
         most_characters);
  if (!device_condition(cpu.name))
    fail(Fault::invalid, "a CMSIS pack needs a --target that is a Cortex-M or portable, not {}", cpu.name);
}

GeneratedFile pack_description(const Module& module, const std::vector<GeneratedFile>& files) {
  std::string listed;
  for (const GeneratedFile& file : files)
    append(listed, "        <file category=\"{}\" name=\"{}\"/>\n", category_of(module, file.name),
           file.name);
  return text_file(
      fmt::format("snugc.{}.pdsc", module.name),
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<!-- {0}. Do not edit. -->
<package schemaVersion="1.7.7" xmlns:xs="http://www.w3.org/2001/XMLSchema-instance" xs:noNamespaceSchemaLocation="PACK.xsd">
  <vendor>snugc</vendor>
  <name>{1}</name>
  <description>The neural network {1}, compiled for {2}</description>
  <url></url>
  <releases>
    <release version="1.0.0">Compiled by snugc</release>
  </releases>
  <conditions>
    <condition id="Device">
      <description>One that can run code for {2}</description>
{3}      <deny Dendian="Big-endian"/>
    </condition>
  </conditions>
  <components>
    <component Cclass="Machine Learning" Cgroup="Model" Csub="{1}" Cversion="1.0.0" condition="Device">
      <description>The neural network {1}</description>
      <RTE_Components_h>#define RTE_ML_MODEL_{4}</RTE_Components_h>
      <files>
{5}      </files>
    </component>
  </components>
</package>
)",
                  generated_mark, module.name, module.target.cpu->name,
                  device_condition(module.target.cpu->name).value(), to_upper(module.name), listed));
}

}  // namespace snugc
