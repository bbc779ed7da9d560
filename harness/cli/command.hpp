#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/errors.hpp"

namespace CLI {
class App;
}  // namespace CLI

namespace oombench::cli {

/// A subcommand's options, in front of CLI11, whose header is too slow to compile for each command.
/// Values stay text: the readers that know their meaning also know how to refuse them.
class Command {
 public:
  Command(CLI::App& parent, const std::string& name, const std::string& summary);
  /// The options of a program that has no subcommands.
  explicit Command(CLI::App& program) : app_(&program) {}

  /// Its value before parsing is shown as the default, and an empty one makes it required.
  void option(const std::string& names, const std::string& kind, std::string& value,
              const std::string& help);
  void option(const std::string& names, const std::string& kind, std::optional<std::string>& value,
              const std::string& help);
  /// Takes one value each time that it is given, at most once unless it `repeats`.
  void option(const std::string& names, const std::string& kind, std::vector<std::string>& values,
              const std::string& help, bool repeats);
  /// The words that follow no option: at least one.
  void arguments(const std::string& name, const std::string& kind, std::vector<std::string>& values,
                 const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  /// Takes every word up to the next option.
  void list(const std::string& names, const std::string& kind, std::vector<std::string>& values,
            const std::string& help);
  /// Moves options that have been added to the end of the help, under a heading of their own.
  void mark_rare(const std::vector<std::string>& names);
  /// The words that follow no option, if any.
  void optional_arguments(const std::string& name, std::vector<std::string>& values,
                          const std::string& help);
  /// Takes all that follows "--" as it stands.
  void command_after_dashes(std::vector<std::string>& words, const std::string& help);
  void examples(const std::string& text);

  void on_run(std::function<ExitStatus()> action) { action_ = std::move(action); }

  /// For a command that scripts assemble: an option that is added from now on may be given again,
  /// and the last counts. Unknown words are left for the action, which must `refuse_unknown_words`.
  void be_lenient();
  void refuse_unknown_words() const;

  [[nodiscard]] bool was_chosen() const;
  [[nodiscard]] ExitStatus run() const { return action_(); }

 private:
  CLI::App* app_;
  std::function<ExitStatus()> action_;
};

/// Nothing if the environment variable is unset or empty.
std::optional<std::string> variable(const char* name);

/// Returns false if it has answered --help or --version. Throws UsageError.
bool parse_options(CLI::App& program, int argc, char** argv);

/// Runs a program's work. An exception becomes a message and its exit status.
int exit_code_of(const std::function<ExitStatus()>& work);

Command run_command(CLI::App& app);
Command show_command(CLI::App& app);
Command trial_command(CLI::App& app);
Command replay_command(CLI::App& app);
Command explain_command(CLI::App& app);
Command list_command(CLI::App& app);
Command probe_command(CLI::App& app);
Command selftest_command(CLI::App& app);
Command incidents_command(CLI::App& app);
Command merge_command(CLI::App& app);
Command compare_command(CLI::App& app);
Command accept_command(CLI::App& app);
Command publish_command(CLI::App& app);
Command nightly_command(CLI::App& app);
Command fleet_command(CLI::App& app);
Command validate_command(CLI::App& app);
Command verify_command(CLI::App& app);

}  // namespace oombench::cli
