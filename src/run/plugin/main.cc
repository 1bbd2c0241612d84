// A plugin for QEMU that charges each instruction, from the first run's start to the second's, to the models
// of a pipeline and a flash. It uses no C++ streams, which add a megabyte where their library is linked in.
#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <vector>

#include "job.h"
#include "qemu.h"

namespace snugc::plugin {
namespace {

using timing::Instruction;
using Block = std::vector<Instruction>;

struct Access {
  const Instruction* by;
  uint32_t address;
  uint8_t bytes;
};

class Meter {
 public:
  Meter(const Job& job, std::vector<Instruction> image)
      : job_(job), image_(std::move(image)), pipeline_(job.core), flash_(job.cache) {}

  Block& add_block() { return blocks_.emplace_back(); }

  Instruction instruction_at(uint32_t address) const {
    const auto found = std::ranges::lower_bound(image_, address, {}, &Instruction::address);
    return found != image_.end() && found->address == address ? *found : Instruction{.address = address};
  }

  // A block is charged when the next begins, since only then is its last jump's direction known.
  void enter(const Block& next) {
    if (runs_ == 1 && block_ != nullptr) {
      auto access = accesses_.cbegin();
      for (const Instruction& it : *block_)
        charge(it, &it == &block_->back() && next[0].address != it.address + it.bytes, access);
    }
    block_ = &next;
    accesses_.clear();
  }

  void add(const Access& access) {
    if (access.address == job_.marks_address) ++runs_;
    accesses_.push_back(access);
  }

  const std::vector<Reading>& readings() const { return readings_; }

 private:
  bool is_in_flash(uint32_t address) const { return address - job_.flash_start < job_.flash_bytes; }

  // Each branch has a counter of two bits.
  bool mispredicts(const Instruction& it, bool is_taken) {
    int8_t& counter = counters_[it.address / 2 % counters_.size()];
    const bool is_wrong = (counter >= 2) != is_taken;
    counter = static_cast<int8_t>(std::clamp(counter + (is_taken ? 1 : -1), 0, 3));
    return is_wrong;
  }

  void wait_for(const Access& access, int earlier) {
    if (access.address - job_.marks_address < marks)
      readings_.push_back({static_cast<Mark>(access.address - job_.marks_address), now_});
    if (!is_in_flash(access.address)) return;
    now_ += flash_.load(access.address, now_ + earlier + 1);
    if (access.address % access.bytes != 0)
      now_ += flash_.load(access.address + access.bytes - 1, now_ + earlier + 2);
  }

  void charge(const Instruction& it, bool is_taken, std::vector<Access>::const_iterator& access) {
    if (is_in_flash(it.address)) now_ += flash_.fetch(it, now_);
    timing::Event event = {.is_taken = is_taken, .is_mispredicted = it.jumps() && mispredicts(it, is_taken)};
    for (; access != accesses_.end() && access->by == &it; ++access) {
      if (event.accesses == 0) {
        event.first_address = access->address;
        event.access_bytes = access->bytes;
        event.is_in_flash = is_in_flash(access->address);
      }
      wait_for(*access, event.accesses++);
    }
    now_ += pipeline_.execute(it, event);
  }

  Job job_;
  std::vector<Instruction> image_;
  std::deque<Block> blocks_;
  timing::Pipeline pipeline_;
  timing::Flash flash_;
  std::array<int8_t, 4096> counters_{};
  const Block* block_ = nullptr;
  std::vector<Access> accesses_;  // of that block
  int runs_ = 0;
  int64_t now_ = 0;
  std::vector<Reading> readings_;
};

Meter* meter;  // never freed, since QEMU calls after the destructors have run

void on_access(unsigned /*cpu*/, uint32_t access, uint64_t address, void* by) {
  meter->add({static_cast<const Instruction*>(by), static_cast<uint32_t>(address),
              static_cast<uint8_t>(1 << qemu_plugin_mem_size_shift(access))});
}

void on_translation(uint64_t /*id*/, QemuBlock* translated) {
  constexpr int reads_no_registers = 0, loads_and_stores = 3;
  Block& block = meter->add_block();
  block.resize(qemu_plugin_tb_n_insns(translated));
  for (size_t index = 0; index < block.size(); ++index) {
    QemuInstruction* it = qemu_plugin_tb_get_insn(translated, index);
    block[index] = meter->instruction_at(static_cast<uint32_t>(qemu_plugin_insn_vaddr(it)));
    if (block[index].accesses_memory())
      qemu_plugin_register_vcpu_mem_cb(it, on_access, reads_no_registers, loads_and_stores, &block[index]);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(
      translated, [](unsigned, void* next) { meter->enter(*static_cast<Block*>(next)); }, reads_no_registers,
      &block);
}

void on_exit(uint64_t /*id*/, void* /*user*/) {
  std::FILE* file = std::fopen(readings_name, "wb");
  if (file == nullptr) return;
  std::fwrite(meter->readings().data(), sizeof(Reading), meter->readings().size(), file);
  std::fclose(file);
}

}  // namespace

extern "C" SNUGC_FOR_QEMU int qemu_plugin_install(uint64_t id, const void* /*info*/, int /*count*/,
                                                  char** /*arguments*/) {
  std::FILE* file = std::fopen(job_name, "rb");
  if (file == nullptr) return 1;
  Job job;
  const bool has_job = std::fread(&job, sizeof job, 1, file) == 1;
  std::vector<Instruction> image;
  for (Instruction it; has_job && std::fread(&it, sizeof it, 1, file) == 1;) image.push_back(it);
  std::fclose(file);
  if (!has_job) return 1;
  meter = new Meter(job, std::move(image));
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_exit, nullptr);
  return 0;
}

}  // namespace snugc::plugin
