#include "cli/usage.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/error.h"
#include "base/style.h"
#include "base/suggest.h"
#include "base/text.h"

namespace snugc {
namespace {

struct Entry {
  std::string term;
  std::string meaning;
};

std::string heading(std::string_view title) { return fmt::format("\n{}\n", styled(Style::heading, title)); }

// The meanings start in one column, and are folded within it.
std::string entries_text(const std::vector<Entry>& entries, size_t indent, size_t columns) {
  std::string text;
  for (const Entry& entry : entries) {
    std::string line = "  " + entry.term;
    const auto end_line = [&] { text += std::exchange(line, "") + '\n'; };
    if (columns_of(line) + 2 > indent) end_line();
    std::istringstream words(entry.meaning);
    for (std::string word; words >> word;) {
      if (columns_of(line) > indent && columns_of(line) + 1 + word.size() > columns) end_line();
      line += std::string(columns_of(line) < indent ? indent - columns_of(line) : 1, ' ') + word;
    }
    end_line();
  }
  return text;
}

std::string examples_text(const std::vector<std::string>& examples) {
  return examples.empty() ? "" : heading("Examples:") + "  " + join(examples, "\n  ") + "\n";
}

Entry entry_of(const Flag& flag) {
  const std::vector<std::string> spellings = spellings_of(flag);
  std::string term = styled(Style::name, spellings.empty() ? flag.names : join(spellings, ", "));
  if (!spellings.empty() && !flag.value.empty()) term += " " + flag.value;
  return {term + (flag.count == Flag::Count::once ? "" : "..."), flag.help};
}

std::string synopsis(const Command& command) {
  std::string text = "snugc " + command.name;
  bool has_options = false;
  for (const Flag& flag : command.flags) {
    const std::vector<std::string> spellings = spellings_of(flag);
    const std::string term = (spellings.empty() ? flag.names : spellings[0] + " " + flag.value) +
                             (flag.count == Flag::Count::once ? "" : "...");
    if (flag.required || spellings.empty()) text += flag.required ? " " + term : " [" + term + "]";
    has_options = has_options || !(flag.required || spellings.empty());
  }
  return text + (has_options ? " [OPTIONS]" : "");
}

const Flag* find_flag(const Command& command, const std::string& spelling) {
  const auto flag = std::ranges::find_if(command.flags, [&](const Flag& known) {
    return std::ranges::count(spellings_of(known), spelling) > 0;
  });
  return flag == command.flags.end() ? nullptr : &*flag;
}

[[noreturn]] void refuse_flag(const std::vector<Command>& commands, const Command& command,
                              const std::string& typed) {
  std::vector<std::string> known = {"--help"}, owners;
  for (const Flag& flag : command.flags) std::ranges::copy(spellings_of(flag), std::back_inserter(known));
  for (const Command& other : commands) {
    if (find_flag(other, typed) != nullptr) owners.push_back(other.name);
  }
  fail(Fault::invalid, "{} has no flag '{}'{}\nRun 'snugc {} --help' for its flags.", command.name,
       printable(typed),
       owners.empty() ? did_you_mean(typed, known) : "; it belongs to " + join(owners, ", "), command.name);
}

}  // namespace

std::vector<std::string> spellings_of(const Flag& flag) {
  std::vector<std::string> spellings;
  std::istringstream names(flag.names);
  for (std::string name; std::getline(names, name, ',');) {
    if (name.starts_with('-')) spellings.push_back(name);
  }
  return spellings;
}

std::string program_help(const std::vector<Command>& commands, size_t columns) {
  constexpr size_t indent = 14;
  std::vector<Entry> entries;
  std::vector<std::string> examples;
  for (const Command& command : commands) {
    entries.push_back({styled(Style::name, command.name), command.summary});
    if (!command.examples.empty() && examples.size() < 3) examples.push_back(command.examples[0]);
  }
  return fmt::format("Compiles neural networks to C that needs little RAM.\n\n{} snugc COMMAND [ARGUMENTS]\n",
                     styled(Style::heading, "Usage:")) +
         heading("Commands:") + entries_text(entries, indent, columns) + heading("Options:") +
         entries_text(
             {{styled(Style::name, "-h, --help"), "Print this help; after a command, print its flags"},
              {styled(Style::name, "--version"), "Print the version"}},
             indent, columns) +
         examples_text(examples) + heading("Exit status:") +
         entries_text({{"0", "Done"},
                       {"1", "validate found a difference"},
                       {"2", "A wrong call, or a file that is unreadable or invalid"},
                       {"3", "The model uses something unsupported"},
                       {"4", "The model does not fit"},
                       {"70", "A fault in snugc"}},
                      5, columns);
}

std::string command_help(const Command& command, size_t columns) {
  constexpr size_t indent = 28;
  std::vector<std::pair<std::string, std::vector<Entry>>> groups = {{"Arguments", {}}, {"Options", {}}};
  for (const Flag& flag : command.flags) {
    const std::string title = spellings_of(flag).empty() ? "Arguments"
                              : flag.group.empty()       ? "Options"
                                                         : flag.group;
    auto group = std::ranges::find_if(groups, [&](const auto& known) { return known.first == title; });
    if (group == groups.end()) group = groups.insert(group, {title, {}});
    group->second.push_back(entry_of(flag));
  }
  groups[1].second.push_back(entry_of({"-h,--help", "", "Print this help"}));
  std::string text =
      fmt::format("{}.\n\n{} {}\n", command.summary, styled(Style::heading, "Usage:"), synopsis(command));
  for (const auto& [title, entries] : groups) {
    if (!entries.empty()) text += heading(title + ":") + entries_text(entries, indent, columns);
  }
  return text + examples_text(command.examples);
}

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const bool is_flag = name.starts_with('-');
  const std::string guess =
      name.ends_with(".tflite") || name.ends_with(".onnx")
          ? fmt::format(" (did you mean 'snugc analyze {}'?)", printable(name))
          : did_you_mean(name, is_flag ? std::vector<std::string>{"--help", "--version"} : names);
  fail(Fault::invalid, "{} '{}'{}; the commands are {}",
       is_flag ? "a command must come before" : "unknown command", printable(name), guess, join(names, ", "));
}

void check_flags(const std::vector<Command>& commands, const Command& command,
                 std::span<const std::string> words) {
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    const bool is_long = word.starts_with("--");
    if (!is_long &&
        !(word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0))
      continue;
    const std::string typed = word.substr(0, word.find('='));
    const std::string spelling = is_long ? typed : word.substr(0, 2);
    const Flag* flag = find_flag(command, spelling);
    // "-optimize" would otherwise be read as "-o ptimize".
    if (flag == nullptr || (!is_long && find_flag(command, "-" + typed) != nullptr))
      refuse_flag(commands, command, typed);
    if (flag->value.empty() && word != spelling)
      fail(Fault::invalid, "{} takes no value, but is given as '{}'", spelling, printable(word));
    if (!flag->value.empty() && word == spelling) {
      ++i;
      if (i == words.size() || find_flag(command, words[i]) != nullptr)
        fail(Fault::invalid, "{0} needs a value, as in '{0} {1}'", spelling, flag->value);
    }
  }
}

std::string listed_choice(const Flag& flag, const std::string& value) {
  if (flag.choices.empty()) return value;
  for (const std::string& choice : flag.choices) {
    if (to_upper(choice) == to_upper(value)) return choice;
  }
  const std::vector<std::string> spellings = spellings_of(flag);
  fail(Fault::invalid, "{} cannot be '{}'{}; the choices are {}",
       spellings.empty() ? flag.names : spellings.back(), printable(value), did_you_mean(value, flag.choices),
       join(flag.choices, ", "));
}

}  // namespace snugc
