#include "alloc/csv.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace snugc::alloc {
namespace {

std::string solved(std::string_view text) {
  const std::vector<Buffer> buffers = read_csv(text);
  return write_csv(buffers, solve(to_groups(buffers), {.effort_steps = 10'000'000}).offsets_bytes);
}

std::string refusal(std::string_view text) {
  try {
    read_csv(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::invalid);
    return error.what();
  }
  return "accepted";
}

TEST(Csv, ReadsFilesAsPeopleSaveThem) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string_view("id\tlower\tupper\tsize\r\na\t0\t3\t8\r\nb\t2\t5\t4\r\n"))
    utf16 += {letter, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "id,lower,upper,size\na,0,3,8\nb,2,5,4",
           "\xef\xbb\xbfid,lower,upper,size\r\na,0,3,8\r\nb,2,5,4\r\n",
           "id,lower,upper,size\ra,0,3,8\rb,2,5,4\r",
           "\n ID , Lower ,UPPER,\tSize \n\n a , 0 , 3 , 8\xc2\xa0\n,,,\nb,2,5,4\n\n",
           "\"id\",\"lower\",\"upper\",\"size\"\n\"a\",\"0\",\"3\",\"8\"\n \"b\" ,2,5,4\n",
           "sep=;\nid;lower;upper;size;\na;0;3;8,0;\nb;2;5;4\n",
           "Buffers of a 7\" display\n# id, size\nid,lower,upper,size\na,0,3,8.0\n# second\nb,+2,5,4\n",
           "size,note,end,Buffer ID,start\n8,\"one,\ntwo\",2,a,0\n4,,4,b,2\n",
           utf16,
       }) {
    EXPECT_EQ(solved(text), "id,lower,upper,size,offset\na,0,3,8,0\nb,2,5,4,8\n") << text;
  }
}

TEST(Csv, KeepsIdsAndEveryColumn) {
  const std::string text =
      "id,lower,upper,size,alignment,hint,gaps,offset\n"
      "\"a, \"\"first\"\"\",-4,9,8,4,7,-3--1 2-5@0:4,12\n"
      "\xc3\xa9,0,1,4,1,-1,,0\n";
  EXPECT_EQ(solved(text), text);
}

TEST(Csv, OtherBuffersUseGaps) {
  EXPECT_EQ(solved("id,lower,upper,size,gaps\na,0,9,8,6-8@0:2 2-4\nb,2,4,8,\nc,6,8,6,\n"),
            "id,lower,upper,size,gaps,offset\na,0,9,8,2-4 6-8@0:2,0\nb,2,4,8,,0\nc,6,8,6,,2\n");
}

TEST(Csv, AnInclusiveEndAppliesToGapsToo) {
  EXPECT_EQ(solved("id,begin,end,size,gaps\na,0,8,8,2-3\n"),
            "id,lower,upper,size,gaps,offset\na,0,9,8,2-4,0\n");
}

TEST(Csv, AnEmptyOffsetLeavesABufferFree) {
  EXPECT_EQ(solved("id,lower,upper,size,offset\na,0,1,8,\nb,0,1,4,2\n"),
            "id,lower,upper,size,offset\na,0,1,8,6\nb,0,1,4,2\n");
}

TEST(Csv, NamesTheLinesWhoseOffsetsCollide) {
  EXPECT_EQ(refusal("id,lower,upper,size,offset\na,0,4,8,0\nb,0,4,8,\nc,3,5,4,6\n"),
            "line 4: its offset and that of line 2 both take byte 6 at time 3");
}

TEST(Csv, RefusesARowOfTotals) {
  const std::string rows = "id,lower,upper,size\na,0,4,8\nb,1,5,4\n";
  EXPECT_EQ(refusal(rows + "Total,1,9,12\n"),
            "line 4: this row is the total of the others; remove it, or rename it if it is a buffer");
  EXPECT_EQ(refusal(rows + "total,1,9,4\n"), "accepted");
}

TEST(Csv, NamesTheFaultOfAHeader) {
  EXPECT_EQ(refusal("a,0,3,8\n"), "no line names the columns; start the file with id,lower,upper,size");
  EXPECT_EQ(refusal("\nid,lower,upper\n"),
            "line 2: there is no column 'size'; id, lower, upper and size are needed");
  EXPECT_EQ(refusal("id,lower,upper,end,size\n"), "line 1: 'upper' and 'end' both name the column 'upper'");
  EXPECT_EQ(refusal(std::string("PK\0\0", 4)), "the file is not text; save it as plain text in UTF-8");
}

TEST(Csv, NamesTheLineAndFaultOfARow) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a,0,3,8", "the header has 7 fields, and this row has 4"},
           {"a,0,3,1,024,,,4", "the header has 7 fields, and this row has 8"},
           {"a,0,,8,,,", "upper is empty"},
           {"a,0,3,1.000,,,", "size '1.000' is not a 64-bit whole number in plain digits"},
           {"a,0,3,1.5E+09,,,", "size '1.5E+09' is not a 64-bit whole number in plain digits"},
           {"a,0,9223372036854775808,8,,,",
            "upper '9223372036854775808' is not a 64-bit whole number in plain digits"},
           {"a,0,3,9000000000000000000,,,",
            "the sizes, alignments and offsets add up to more than 2^60 bytes"},
           {"a,3,0,8,,,", "the buffer ends before it starts"},
           {"a,0,3,-8,,,", "size -8 is negative"},
           {"a,0,3,8,0,,", "alignment 0 is less than 1"},
           {"a,0,3,8,4,,6", "offset 6 is not a multiple of alignment 4"},
           {"a,0,3,8,,,-1", "offset -1 is negative; leave it empty to let the buffer move"},
           {"a,0,3,8,,1-2@4,", "gap '1-2@4' is not like 2-5 or 2-5@0:16"},
           {"a,0,3,8,,2-1,", "gap '2-1' ends before it starts"},
           {"a,0,3,8,,2-4,", "gap '2-4' is outside the buffer's life"},
           {"a,0,3,8,,1-2@0:9,", "gap '1-2@0:9' keeps bytes that the buffer does not have"},
           {"a,0,3,8,,0-2 1-3,", "two gaps hold time 1"},
           {"\"a,0,3,8,,,", "a quote is never closed"},
           {"\"a\"b,0,3,8,,,", "text follows a closing quote; a quote within a field is written twice"},
       }) {
    EXPECT_EQ(refusal("id,lower,upper,size,alignment,gaps,offset\r\n\r\n" + row), "line 3: " + cause);
  }
}

}  // namespace
}  // namespace snugc::alloc
