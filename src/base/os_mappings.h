// The files that are mapped now, for each system's side of os.h.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace snugc::os {

struct LiveMappings {
  std::mutex mutex;
  std::map<void*, size_t> sizes;
};

inline LiveMappings& live_mappings() {
  static auto* const mappings = new LiveMappings;  // never freed: a mapping may outlive any static
  return *mappings;
}

}  // namespace snugc::os
