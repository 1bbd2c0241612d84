// What snugc and its plugin for QEMU tell each other, through two files. One compiler builds both.
#pragma once

#include <cstdint>

#include "timing/flash.h"
#include "timing/pipeline.h"

namespace snugc::plugin {

constexpr const char* job_name = "meter-job.bin";  // a Job, and then each Instruction in order of address
constexpr const char* readings_name = "meter-readings.bin";

// The harness makes one by writing that byte of board_marks.
enum class Mark : uint8_t { run_begins, run_ends, step_begins, step_ends };
constexpr uint32_t marks = 4;

struct Job {
  timing::Core core = timing::Core::m4;
  timing::CacheSpec cache;
  uint32_t flash_start = 0;
  uint32_t flash_bytes = 0;  // 0 if nothing waits
  uint32_t marks_address = 0;
};

struct Reading {
  Mark mark = Mark::run_begins;
  int64_t cycles = 0;
};

}  // namespace snugc::plugin
