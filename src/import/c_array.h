// A model as firmware keeps it, and as `xxd -i` writes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace snugc {

struct CArray {
  std::string name;
  std::vector<uint8_t> bytes;
  std::string fault;  // why `bytes` stops short of the array's end, if it does
};

// Each array in C or C++ source that is given a list of numbers, or string literals.
std::vector<CArray> find_c_arrays(std::string_view source);

}  // namespace snugc
