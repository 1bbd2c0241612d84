#include "alloc/csv.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <limits>
#include <map>

#include "alloc/records.h"
#include "base/error.h"
#include "base/saved_text.h"
#include "base/text.h"

namespace snugc::alloc {
namespace {

// Keeps every sum in the searches far from overflow.
constexpr int64_t most_bytes = int64_t{1} << 60;
constexpr int64_t latest_time = std::numeric_limits<int64_t>::max() - 1;

// The column that a heading names, or nothing for one that is ignored.
std::optional<std::string> column_named(const std::string& heading) {
  static const std::map<std::string, std::string> columns = {{"ID", "id"},
                                                             {"BUFFER", "id"},
                                                             {"BUFFER_ID", "id"},
                                                             {"LOWER", "lower"},
                                                             {"BEGIN", "lower"},
                                                             {"START", "lower"},
                                                             {"UPPER", "upper"},
                                                             {"END", "upper"},
                                                             {"SIZE", "size"},
                                                             {"GAPS", "gaps"},
                                                             {"HINT", "hint"},
                                                             {"OFFSET", "offset"},
                                                             {"ALIGNMENT", "alignment"}};
  const auto found = columns.find(replace_all(to_upper(heading), " ", "_"));
  return found == columns.end() ? std::nullopt : std::optional(found->second);
}

struct Header {
  std::map<std::string, size_t> columns;
  size_t width = 0;
  int64_t end_adjustment = 0;  // 1 where the last time is given, and not the one after it
};

// Titles and comments may come first, so the header is the first line that names two columns.
RecordReader reader_from_header(std::string_view text) {
  for (int64_t line = 1; !text.empty(); ++line) {
    const std::string_view content = text.substr(0, text.find('\n'));
    const std::string unquoted = replace_all(std::string(content), "\"", "");
    for (const char separator : {',', ';', '\t', '|'}) {
      const std::optional<Record> record = RecordReader(unquoted, separator).next();
      const auto known = [](const std::string& heading) { return column_named(heading).has_value(); };
      if (record && !content.starts_with('#') && std::ranges::count_if(record->fields, known) >= 2) {
        return {text, separator, line};
      }
    }
    text.remove_prefix(std::min(content.size() + 1, text.size()));
  }
  fail(Fault::invalid, "no line names the columns; start the file with id,lower,upper,size");
}

Header read_header(const Record& record) {
  Header header;
  for (size_t index = 0; index < record.fields.size(); ++index) {
    const std::string& heading = record.fields[index];
    if (!heading.empty()) header.width = index + 1;
    const std::optional<std::string> column = column_named(heading);
    if (!column) continue;
    if (const auto [earlier, added] = header.columns.emplace(*column, index); !added) {
      fail(Fault::invalid, "line {}: '{}' and '{}' both name the column '{}'", record.line,
           record.fields[earlier->second], heading, *column);
    }
    if (to_upper(heading) == "END") header.end_adjustment = 1;
  }
  for (const char* column : {"id", "lower", "upper", "size"}) {
    if (!header.columns.contains(column)) {
      fail(Fault::invalid, "line {}: there is no column '{}'; id, lower, upper and size are needed",
           record.line, column);
    }
  }
  return header;
}

// Reads the number at the start of the text, and moves past it.
std::optional<int64_t> take_number(std::string_view& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number > latest_time) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<Range> take_range(std::string_view& text, char separator) {
  const std::optional<int64_t> first = take_number(text);
  if (!first || !text.starts_with(separator)) return std::nullopt;
  text.remove_prefix(1);
  const std::optional<int64_t> end = take_number(text);
  return end ? std::optional(Range{*first, *end}) : std::nullopt;
}

class Row {
 public:
  Row(const Header& header, const Record& record) : header_(header), record_(record) {}

  Buffer buffer() const {
    const std::vector<std::string>& fields = record_.fields;
    if (fields.size() < header_.width ||
        !std::all_of(fields.begin() + header_.width, fields.end(), std::mem_fn(&std::string::empty))) {
      refuse(fmt::format("the header has {} fields, and this row has {}", header_.width, fields.size()));
    }
    Buffer buffer{.line = record_.line,
                  .id = std::string(text("id")),
                  .life = {required("lower"), required("upper") + header_.end_adjustment},
                  .size_bytes = required("size"),
                  .alignment_bytes = number("alignment").value_or(1),
                  .hint = number("hint"),
                  .fixed_offset_bytes = number("offset")};
    const int64_t offset_bytes = buffer.fixed_offset_bytes.value_or(0);
    if (buffer.life.end < buffer.life.first) refuse("the buffer ends before it starts");
    if (buffer.size_bytes < 0) refuse(fmt::format("size {} is negative", buffer.size_bytes));
    if (buffer.alignment_bytes < 1)
      refuse(fmt::format("alignment {} is less than 1", buffer.alignment_bytes));
    if (offset_bytes < 0)
      refuse(fmt::format("offset {} is negative; leave it empty to let the buffer move", offset_bytes));
    if (offset_bytes % buffer.alignment_bytes != 0) {
      refuse(
          fmt::format("offset {} is not a multiple of alignment {}", offset_bytes, buffer.alignment_bytes));
    }
    buffer.gaps = gaps(buffer);
    return buffer;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(Fault::invalid, "line {}: {}", record_.line, cause);
  }

  std::string_view text(const std::string& column) const {
    const auto found = header_.columns.find(column);
    return found == header_.columns.end() ? std::string_view() : record_.fields[found->second];
  }

  std::optional<int64_t> number(const std::string& column) const {
    std::string_view rest = text(column);
    if (rest.empty()) return std::nullopt;
    if (rest.starts_with('+')) rest.remove_prefix(1);
    const std::optional<int64_t> value = take_number(rest);
    // Spreadsheets add decimals to whole numbers, but 1.000 could be a thousand.
    if (!value || !(rest.empty() || rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00")) {
      refuse(fmt::format("{} '{}' is not a 64-bit whole number in plain digits", column,
                         printable(text(column))));
    }
    return value;
  }

  int64_t required(const std::string& column) const {
    const std::optional<int64_t> value = number(column);
    if (!value) refuse(column + " is empty");
    return *value;
  }

  Gap gap(std::string_view word, const Buffer& buffer) const {
    const auto refuse_gap = [&](std::string_view cause) {
      refuse(fmt::format("gap '{}' {}", printable(word), cause));
    };
    std::string_view rest = word;
    const std::optional<Range> time = take_range(rest, '-');
    std::optional<Range> window;
    if (rest.starts_with('@')) {
      std::string_view after = rest.substr(1);
      window = take_range(after, ':');
      if (window) rest = after;
    }
    if (!time || !rest.empty()) refuse_gap("is not like 2-5 or 2-5@0:16");
    const Gap gap{{time.value().first, time.value().end + header_.end_adjustment}, window};
    if (gap.time.end < gap.time.first) refuse_gap("ends before it starts");
    if (gap.time.first < buffer.life.first || gap.time.end > buffer.life.end)
      refuse_gap("is outside the buffer's life");
    if (window && (window->first < 0 || window->end < window->first || window->end > buffer.size_bytes)) {
      refuse_gap("keeps bytes that the buffer does not have");
    }
    return gap;
  }

  std::vector<Gap> gaps(const Buffer& buffer) const {
    std::vector<Gap> gaps;
    RecordReader words(text("gaps"), ' ', record_.line);
    while (const std::optional<Record> line = words.next()) {
      for (const std::string& word : line->fields) {
        if (!word.empty()) gaps.push_back(gap(word, buffer));
      }
    }
    std::ranges::stable_sort(gaps, {},
                             [](const Gap& gap) { return std::pair(gap.time.first, gap.time.end); });
    for (size_t index = 1; index < gaps.size(); ++index) {
      if (gaps[index].time.first < gaps[index - 1].time.end)
        refuse(fmt::format("two gaps hold time {}", gaps[index].time.first));
    }
    return gaps;
  }

  const Header& header_;
  const Record& record_;
};

void check_for_total(const std::vector<Buffer>& buffers) {
  if (buffers.size() < 3 || to_upper(buffers.back().id).find("TOTAL") == std::string::npos) return;
  int64_t sum_bytes = 0;
  for (const Buffer& buffer : buffers) sum_bytes += buffer.size_bytes;
  if (sum_bytes == 2 * buffers.back().size_bytes) {
    fail(Fault::invalid,
         "line {}: this row is the total of the others; remove it, or rename it if it is a buffer",
         buffers.back().line);
  }
}

void check_fixed_offsets(std::vector<Buffer> buffers) {
  std::erase_if(buffers, [](const Buffer& buffer) { return !buffer.fixed_offset_bytes; });
  std::vector<int64_t> offsets_bytes(buffers.size());
  std::ranges::transform(buffers, offsets_bytes.begin(),
                         [](const Buffer& b) { return b.fixed_offset_bytes.value_or(0); });
  if (const std::optional<Collision> collision = find_collision(to_groups(buffers), offsets_bytes)) {
    fail(Fault::invalid, "line {}: its offset and that of line {} both take byte {} at time {}",
         buffers[collision->later_group].line, buffers[collision->earlier_group].line, collision->address,
         collision->time);
  }
}

std::string to_text(const Gap& gap) {
  std::string text = fmt::format("{}-{}", gap.time.first, gap.time.end);
  if (gap.window_bytes) append(text, "@{}:{}", gap.window_bytes->first, gap.window_bytes->end);
  return text;
}

}  // namespace

std::vector<Buffer> read_csv(std::string_view text) {
  const std::string plain = plain_text(text);
  RecordReader reader = reader_from_header(plain);
  const Header header = read_header(reader.next().value_or(Record{}));
  std::vector<Buffer> buffers;
  int64_t total_bytes = 0;
  int64_t highest_offset_bytes = 0;
  while (const std::optional<Record> record = reader.next()) {
    if (record->fields.size() < header.width && record->fields[0].starts_with('#')) continue;
    const Buffer& buffer = buffers.emplace_back(Row(header, *record).buffer());
    total_bytes += std::min(buffer.size_bytes, most_bytes) + std::min(buffer.alignment_bytes, most_bytes);
    highest_offset_bytes = std::max(highest_offset_bytes, buffer.fixed_offset_bytes.value_or(0));
    if (highest_offset_bytes > most_bytes - total_bytes) {
      fail(Fault::invalid, "line {}: the sizes, alignments and offsets add up to more than 2^60 bytes",
           record->line);
    }
  }
  check_for_total(buffers);
  check_fixed_offsets(buffers);
  return buffers;
}

std::string write_csv(const std::vector<Buffer>& buffers, const std::vector<int64_t>& offsets_bytes) {
  const bool aligned = std::ranges::any_of(buffers, [](const Buffer& b) { return b.alignment_bytes != 1; });
  const bool hinted = std::ranges::any_of(buffers, [](const Buffer& b) { return b.hint.value_or(-1) >= 0; });
  const bool gapped = std::ranges::any_of(buffers, [](const Buffer& b) { return !b.gaps.empty(); });
  std::string text = fmt::format("id,lower,upper,size{}{}{},offset\n", aligned ? ",alignment" : "",
                                 hinted ? ",hint" : "", gapped ? ",gaps" : "");
  for (size_t index = 0; index < buffers.size(); ++index) {
    const Buffer& buffer = buffers[index];
    append(text, "{},{},{},{}", to_field(buffer.id), buffer.life.first, buffer.life.end, buffer.size_bytes);
    if (aligned) append(text, ",{}", buffer.alignment_bytes);
    if (hinted) append(text, ",{}", buffer.hint.value_or(-1));
    if (gapped) {
      std::vector<std::string> gaps;
      gaps.reserve(buffer.gaps.size());
      for (const Gap& gap : buffer.gaps) gaps.push_back(to_text(gap));
      append(text, ",{}", join(gaps, " "));
    }
    append(text, ",{}\n", offsets_bytes[index]);
  }
  return text;
}

std::vector<Group> to_groups(const std::vector<Buffer>& buffers) {
  std::vector<Group> groups;
  for (const Buffer& buffer : buffers) {
    Group& group = groups.emplace_back(Group{{}, buffer.alignment_bytes, buffer.fixed_offset_bytes});
    int64_t time = buffer.life.first;
    for (const Gap& gap : buffer.gaps) {
      group.pieces.push_back({time, gap.time.first, 0, buffer.size_bytes});
      const Range window = gap.window_bytes.value_or(Range{});
      if (!window.empty())
        group.pieces.push_back({gap.time.first, gap.time.end, window.first, window.size()});
      time = gap.time.end;
    }
    // Even with no time left, this piece keeps the whole buffer below the height.
    group.pieces.push_back({time, buffer.life.end, 0, buffer.size_bytes});
  }
  return groups;
}

std::string height_text(const Solution& solution) {
  return fmt::format("{} bytes ({})", with_commas(solution.height_bytes),
                     solution.proved_optimal
                         ? "proved optimal"
                         : "at least " + with_commas(solution.lower_bound_bytes) + " are needed");
}

Solution place(const std::vector<Buffer>& buffers, std::optional<int64_t> capacity_bytes, Options options) {
  options.goal_bytes = capacity_bytes.value_or(0);
  Solution solution = solve_and_check(to_groups(buffers), options);
  if (!capacity_bytes || solution.height_bytes <= *capacity_bytes) return solution;
  if (solution.lower_bound_bytes > *capacity_bytes) {
    fail(Fault::does_not_fit,
         "the buffers cannot fit {} bytes, since at least {} are needed; the least height found is {}",
         with_commas(*capacity_bytes), with_commas(solution.lower_bound_bytes), height_text(solution));
  }
  fail(Fault::does_not_fit,
       "found no placement within {} bytes, but a longer search may; the least height found is {}",
       with_commas(*capacity_bytes), height_text(solution));
}

}  // namespace snugc::alloc
