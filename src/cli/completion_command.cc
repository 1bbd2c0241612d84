// Scripts with which shells complete commands, flags and their values.
#include <algorithm>

#include "base/text.h"
#include "cli/usage.h"
#include "target/target.h"

namespace snugc {
namespace {

// What a shell offers for a flag's value.
struct Offer {
  std::vector<std::string> words;
  bool files = false;
  bool folders = false;
};

Offer offer_for(const Flag& flag) {
  if (!flag.choices.empty()) return {flag.choices};
  if (flag.names == "--target" || flag.names == "--cpu") {
    Offer offer{.files = flag.names == "--target"};
    offer.words = built_in_names();
    if (flag.names == "--cpu") offer.words.resize(all_cpus().size());
    return offer;
  }
  // The help calls a file FILE, or shows its extension, as in IN.npy.
  const bool is_file =
      flag.value.find("FILE") != std::string::npos || flag.value.find('.') != std::string::npos;
  return {.files = is_file || spellings_of(flag).empty(), .folders = flag.value == "DIR"};
}

// Each of the three shells reads this as the text, except that fish needs backslashes doubled first.
std::string in_quotes(const std::string& text) { return "'" + replace_all(text, "'", "'\\''") + "'"; }

std::string bash_settings(const Offer& offer) {
  return fmt::format("words={} paths={}", in_quotes(join(offer.words, " ")),
                     offer.files     ? "-f"
                     : offer.folders ? "-d"
                                     : "''");
}

std::string bash_script(const std::vector<Command>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> all_spellings = {"--help"};
    Offer positional;
    append(cases, "    {})\n      case $previous in\n", command.name);
    for (const Flag& flag : command.flags) {
      const std::vector<std::string> spellings = spellings_of(flag);
      all_spellings.insert(all_spellings.end(), spellings.begin(), spellings.end());
      if (spellings.empty()) {
        positional = offer_for(flag);
      } else if (!flag.value.empty()) {
        append(cases, "        {}) {} ;;\n", join(spellings, " | "), bash_settings(offer_for(flag)));
      }
    }
    append(cases, "        *) if [[ $current == -* ]]; then words={}; else {}; fi ;;\n      esac ;;\n",
           in_quotes(join(all_spellings, " ")), bash_settings(positional));
  }
  return fmt::format(R"(# Completion of snugc for bash.
_snugc() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command='' words='' paths=''
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD > 1)); then command=${{COMP_WORDS[1]}}; fi
  case $command in
    '') words='{0} --help --version' ;;
    help) words='{0}' ;;
{1}  esac
  COMPREPLY=()
  local word
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    compgen -W "$words" -- "$current"
    [[ -z $paths ]] || compgen "$paths" -- "$current"
  )
  if [[ -n $paths ]]; then compopt -o filenames 2>/dev/null; fi
  return 0
}}
complete -F _snugc snugc
)",
                     join(names, " "), cases);
}

std::string zsh_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\[]:").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string zsh_value(const Flag& flag) {
  const Offer offer = offer_for(flag);
  const std::string words = join(offer.words, " ");
  std::string action = offer.files ? "_files" : offer.folders ? "_files -/" : " ";
  if (!words.empty()) action = offer.files ? "{compadd " + words + "; _files}" : "(" + words + ")";
  return fmt::format(":{}:{}", zsh_escaped(flag.value), action);
}

std::string zsh_script(const std::vector<Command>& commands) {
  std::string summaries, cases;
  for (const Command& command : commands) {
    append(summaries, "    {}\n", in_quotes(command.name + ":" + command.summary));
    std::vector<std::string> specifications = {"'--help[Print the help]'"};
    for (const Flag& flag : command.flags) {
      const std::string repeats = flag.count == Flag::Count::once ? "" : "*";
      if (spellings_of(flag).empty()) specifications.push_back(in_quotes(repeats + zsh_value(flag)));
      for (const std::string& spelling : spellings_of(flag)) {
        const bool has_value = !flag.value.empty();
        specifications.push_back(in_quotes(
            fmt::format("{}{}{}[{}]{}", repeats, spelling, has_value && spelling.size() > 2 ? "=" : "",
                        zsh_escaped(flag.help), has_value ? zsh_value(flag) : "")));
      }
    }
    append(cases, "    {}) _arguments \\\n      {} ;;\n", command.name, join(specifications, " \\\n      "));
  }
  return fmt::format(R"(#compdef snugc
_snugc() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
# The file is either found in $fpath or sourced.
if [[ $funcstack[1] == _snugc ]]; then _snugc "$@"; else compdef _snugc snugc; fi
)",
                     summaries, cases);
}

std::string fish_quoted(const std::string& text) { return in_quotes(replace_all(text, "\\", "\\\\")); }

std::string fish_script(const std::vector<Command>& commands) {
  std::string text = R"(# Completion of snugc for fish.
function __snugc_runs
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c snugc -f
complete -c snugc -s h -l help -d 'Print the help'
complete -c snugc -n __snugc_runs -l version -d 'Print the version'
)";
  for (const Command& command : commands) {
    append(text, "complete -c snugc -n '__snugc_runs; or __snugc_runs help' -a {} -d {}\n", command.name,
           fish_quoted(command.summary));
    for (const Flag& flag : command.flags) {
      append(text, "complete -c snugc -n '__snugc_runs {}'", command.name);
      for (const std::string& spelling : spellings_of(flag))
        text += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
      if (!flag.value.empty()) {
        const Offer offer = offer_for(flag);
        append(text, "{} {}", spellings_of(flag).empty() ? "" : " -r", offer.files ? "-F" : "-f");
        if (offer.folders) text += " -a '(__fish_complete_directories)'";
        if (!offer.words.empty()) text += " -a " + fish_quoted(join(offer.words, " "));
      }
      append(text, " -d {}\n", fish_quoted(flag.help));
    }
  }
  return text;
}

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<std::string>();
  const auto execute = [shell] {
    const auto script = *shell == "bash" ? bash_script : *shell == "zsh" ? zsh_script : fish_script;
    fmt::print("{}", script(all_commands()));
    return 0;
  };
  return {"completion",
          "Print a script with which a shell completes snugc's commands and flags",
          {{.names = "SHELL",
            .value = "NAME",
            .help = "bash, zsh or fish",
            .take = store(*shell),
            .choices = {"bash", "zsh", "fish"},
            .required = true}},
          execute,
          {"source <(snugc completion bash)", "snugc completion zsh > \"${fpath[1]}/_snugc\"",
           "snugc completion fish > ~/.config/fish/completions/snugc.fish"}};
}

}  // namespace snugc
