// tests/cli holds the reader and the writer to NumPy itself. These are the files that NumPy does not write.
#include "run/npy.h"

#include <gmock/gmock.h>

#include "support/faults.h"

namespace snugc {
namespace {

using testing::ElementsAre;

Bytes file_with(const std::string& header, const std::string& data = "") {
  const std::string text =
      std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
  return {text.begin(), text.end()};
}

TEST(Npy, ReadsAnySpellingOfTheHeader) {
  const Array array =
      parse_npy(file_with(R"({ "shape":(2L,3L),"fortran_order" : True,"descr":"u1"})", "adbecf"));
  EXPECT_EQ(array.type, "uint8");
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(array.bytes, ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
}

TEST(Npy, NamesWhatIsWrongWithAHeader) {
  const std::string start = "{'descr': '|i1', 'fortran_order': False";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {start + "}", "lacks one of"},
      {start + ", 'shape': (-1,)}", "expected the length of an axis"},
      {start + ", 'shape': (99999999999999999999,)}", "expected the length of an axis"},
      {start + ", 'shape': (4294967296, 4294967296)}", "too large"},
      {start + ", 'shape': (1, 2", "expected )"},
      {start + ", 'shape': (0,), 'colour': 1}", "unknown key 'colour'"},
      {"{'descr", "expected a string"},
      {"{'descr': [('a', '<i4')]}", "records"},
      {"{'descr': '|O', 'fortran_order': False, 'shape': ()}", "'|O' is neither an integer nor a float"}};
  for (const auto& test : cases) {
    EXPECT_TRUE(fails_with(Fault::invalid, test.second, [&] { parse_npy(file_with(test.first)); }));
  }
}

TEST(Npy, ReadsWhatItWritesAndNoOtherLength) {
  for (const Shape& shape : {Shape{}, Shape{3}, Shape{1, 2, 3}}) {
    const Tensor tensor{.type = DType::int16, .shape = shape};
    Bytes bytes(tensor.size_bytes());
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(i + 1);
    const std::string text = npy_file(tensor, bytes);
    EXPECT_EQ((text.size() - bytes.size()) % 64, 0);

    Bytes file(text.begin(), text.end());
    const Array array = parse_npy(file);
    EXPECT_EQ(array.type, "int16");
    EXPECT_EQ(array.shape, shape);
    EXPECT_EQ(array.bytes, bytes);
    for (size_t length = 0; length < file.size(); ++length) {
      EXPECT_TRUE(fails_with(Fault::invalid, length < 6 ? "not a .npy file" : "truncated",
                             [&] { parse_npy(std::span(file).first(length)); }));
    }
    file.push_back(0);
    EXPECT_TRUE(fails_with(Fault::invalid, "too long", [&] { parse_npy(file); }));
  }
}

}  // namespace
}  // namespace snugc
