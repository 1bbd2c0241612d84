// libFuzzer's entry. SNUGC_READER names the reader, and bench/fuzz.py runs each.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "fuzz/readers.h"

namespace snugc {
namespace {

const Reader& chosen_reader() {
  const char* name = std::getenv("SNUGC_READER");
  const auto reader = std::ranges::find(all_readers(), name != nullptr ? name : "", &Reader::name);
  invariant(reader != all_readers().end(), "SNUGC_READER names a reader");
  return *reader;
}

}  // namespace
}  // namespace snugc

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t count) {
  static const snugc::Reader& reader = snugc::chosen_reader();
  snugc::feed(reader, snugc::as_text({bytes, count}));
  return 0;
}
