#include "harness/cli/command.hpp"

#include <fcntl.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/cli/output.hpp"
#include "workloads/core/graph/errors.hpp"

namespace oombench::cli {
namespace {

std::set<const CLI::App*>& lenient_commands() {
  static std::set<const CLI::App*> commands;
  return commands;
}

/// Where each command that takes one keeps the words after "--".
std::map<const CLI::App*, std::vector<std::string>*>& commands_after_dashes() {
  static std::map<const CLI::App*, std::vector<std::string>*> places;
  return places;
}

/// Hands the words after "--" to the command that takes them, and returns how many come before.
/// CLI11 would read some of them as its own subcommands, and would split others.
int take_command_after_dashes(int argc, char** argv) {
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  for (const auto& [app, words] : commands_after_dashes()) {
    if (dashes == argv + argc || app->get_name() != argv[1]) continue;
    words->assign(dashes + 1, argv + argc);
    return static_cast<int>(dashes - argv);
  }
  return argc;
}

/// CLI11 is told to let unknown words through, so that we can suggest the nearest known one.
void refuse_remaining_words(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    std::vector<std::string> known;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
      throw UsageError(unknown_name("option", word.substr(0, word.find('=')), known));
    }
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    if (!known.empty()) throw UsageError(unknown_name("command", word, known));
    throw UsageError("unexpected argument " + in_quotes(word) + "; see '" +
                     (app.get_parent() != nullptr ? "oombench " : "") + app.get_name() +
                     " --help'");
  }
  for (const CLI::App* command : app.get_subcommands()) {
    if (!lenient_commands().contains(command)) refuse_remaining_words(*command);
  }
}

/// A closed standard stream would lend its number to the next file opened, and our messages would
/// go there. Each gets a stand-in that fails as a closed one does.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

int complain(ExitStatus status, const std::string& message) {
  std::cerr << "oombench: " << message << '\n';
  return static_cast<int>(status);
}

}  // namespace

Command::Command(CLI::App& parent, const std::string& name, const std::string& summary)
    : app_(parent.add_subcommand(name, summary)) {
  app_->allow_extras();
}

void Command::option(const std::string& names, const std::string& kind, std::string& value,
                     const std::string& help) {
  const std::string suffix = value.empty() ? "" : " (default: " + value + ")";
  app_->add_option(names, value, help + suffix)->type_name(kind)->required(value.empty());
}

void Command::option(const std::string& names, const std::string& kind,
                     std::optional<std::string>& value, const std::string& help) {
  const auto store = [&value](const std::string& given) { value = given; };
  app_->add_option_function<std::string>(names, store, help)->type_name(kind);
}

void Command::option(const std::string& names, const std::string& kind,
                     std::vector<std::string>& values, const std::string& help, bool repeats) {
  const auto store = [&values](const CLI::results_t& given) {
    values = given;
    return true;
  };
  app_->add_option(names, store, help + (repeats ? " (repeats)" : ""))
      ->type_name(kind)
      ->multi_option_policy(repeats ? CLI::MultiOptionPolicy::TakeAll
                                    : CLI::MultiOptionPolicy::Throw);
}

void Command::arguments(const std::string& name, const std::string& kind,
                        std::vector<std::string>& values, const std::string& help) {
  app_->add_option(name, values, help)->type_name(kind)->required();
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Command::list(const std::string& names, const std::string& kind,
                   std::vector<std::string>& values, const std::string& help) {
  app_->add_option(names, values, help)
      ->type_name(kind)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Command::mark_rare(const std::vector<std::string>& names) {
  for (const std::string& name : names) app_->get_option(name)->group("Rarer options");
}

void Command::optional_arguments(const std::string& name, std::vector<std::string>& values,
                                 const std::string& help) {
  app_->add_option(name, values, help)->type_name("NAME");
}

void Command::command_after_dashes(std::vector<std::string>& words, const std::string& help) {
  commands_after_dashes()[app_] = &words;
  app_->add_option_group("-- COMMAND...", help);
}

void Command::be_lenient() {
  app_->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  lenient_commands().insert(app_);
}

void Command::refuse_unknown_words() const { refuse_remaining_words(*app_); }

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

void Command::examples(const std::string& text) { app_->footer("Examples:\n" + text); }

bool Command::was_chosen() const { return app_->parsed(); }

bool parse_options(CLI::App& program, int argc, char** argv) {
  program.set_version_flag("--version", "oombench " OOMBENCH_VERSION);
  program.allow_extras();
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  program.get_formatter()->enable_footer_formatting(false);  // It would wrap the examples.
#endif
  try {
    program.parse(take_command_after_dashes(argc, argv), argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    program.exit(request, text);
    print(text.str());
    return false;
  } catch (const CLI::ParseError& error) {
    refuse_remaining_words(program);
    throw UsageError(printable(error.what()));
  }
  refuse_remaining_words(program);
  return true;
}

int exit_code_of(const std::function<ExitStatus()>& work) {
  occupy_closed_streams();
  // A closed pipe and a limit on file size are reported like any other failed write.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  try {
    return static_cast<int>(work());
  } catch (const InvalidNetwork& error) {
    return complain(ExitStatus::usage, "invalid network: " + printable(error.what()));
  } catch (const std::exception& error) {
    return complain(exit_status_of(error), error.what());
  }
}

}  // namespace oombench::cli
