#include <fcntl.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/cli/command.hpp"
#include "harness/cli/output.hpp"
#include "workloads/graph/errors.hpp"

namespace oombench {
namespace {

/// CLI11 is told to let unknown words through, so that we can suggest the nearest known one.
void refuse_unknown_words(const CLI::App& app) {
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
    throw UsageError("unexpected argument " + in_quotes(word) + "; see 'oombench " +
                     app.get_name() + " --help'");
  }
  for (const CLI::App* command : app.get_subcommands()) refuse_unknown_words(*command);
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app(
      "Finds the batch size that survives a long training run on a GPU, and says why larger ones "
      "die.",
      "oombench");
  app.set_version_flag("--version", "oombench " OOMBENCH_VERSION);
  app.allow_extras();
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // It would wrap the examples.
#endif

  app.require_subcommand(0, 1);
  app.footer(
      "Start with 'oombench run'. Each command's --help has examples.\n\n"
      "Exit status: 0 fine, 1 out of memory or a regression, 2 bad usage or input,\n"
      "3 nothing could be concluded, 4 a fault.");
  const std::vector<Command> commands = {
      run_command(app),   trial_command(app),   replay_command(app),   explain_command(app),
      list_command(app),  probe_command(app),   selftest_command(app), incidents_command(app),
      merge_command(app), compare_command(app), accept_command(app),   publish_command(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return ExitStatus::fine;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app);
    throw UsageError(printable(error.what()));
  }
  refuse_unknown_words(app);
  for (const Command& command : commands) {
    if (command.was_chosen()) return command.run();
  }
  std::cerr << app.help();
  return ExitStatus::usage;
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
}  // namespace oombench

int main(int argc, char** argv) {
  using namespace oombench;
  occupy_closed_streams();
  // A closed pipe and a limit on file size are reported like any other failed write.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const UsageError& error) {
    return complain(ExitStatus::usage, error.what());
  } catch (const InvalidNetwork& error) {
    return complain(ExitStatus::usage, "invalid network: " + printable(error.what()));
  } catch (const Inconclusive& error) {
    return complain(ExitStatus::inconclusive, error.what());
  } catch (const std::exception& error) {
    return complain(ExitStatus::fault, error.what());
  }
}
