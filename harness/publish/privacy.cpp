#include "harness/publish/privacy.hpp"

#include <set>

namespace oombench {
namespace {

bool is_public_fact(const std::string& name) {
  static const std::set<std::string> kNames = {"cuda",    "cuda_module_loading", "cudnn", "display",
                                               "driver",  "driver_cuda",         "ecc",   "mig",
                                               "oombench"};
  return kNames.contains(name);
}

std::string without_folders(const std::string& path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string public_argument(const std::string& option, const std::string& value) {
  if (option == "-d")
    return value.starts_with("sim:") ? "sim:" + without_folders(value.substr(4)) : "cuda:0";
  const std::size_t start = option == "-p" ? value.find('=') + 1 : 0;
  return value.substr(0, start) + without_folders(value.substr(start));
}

std::string public_command(const std::string& command) {
  if (command.empty()) return "";
  Names words;
  std::string previous;
  for (const std::string& word : words_of_command(command)) {
    words.push_back(shell_word(public_argument(previous, word)));
    previous = word;
  }
  return join(words, " ");
}

/// Cuts a path down where it stands, and in the description of the input, which may quote it.
void shorten_path(std::string& path, std::string& input) {
  const std::string name = without_folders(path);
  if (name == path) return;
  for (auto at = input.find(path); at != std::string::npos; at = input.find(path, at + name.size()))
    input.replace(at, path.size(), name);
  path = name;
}

void make_cell_public(CellResult& cell) {
  shorten_path(cell.workload, cell.input);
  for (auto& parameter : cell.parameters) {
    if (auto* text = std::get_if<std::string>(&parameter.second)) shorten_path(*text, cell.input);
  }
  cell.message.clear();

  for (SafeBatch& safe : cell.safe) {
    if (!safe.limit) continue;
    safe.limit->message.clear();
    safe.limit->failure.reproduce = public_command(safe.limit->failure.reproduce);
  }
  if (!cell.remedies) return;
  for (Remedy& remedy : cell.remedies->tried) remedy.reproduce.clear();
}

}  // namespace

RunDocument made_public(RunDocument run) {
  std::erase_if(run.environment, [](const auto& fact) { return !is_public_fact(fact.first); });
  run.missing.clear();
  for (CellResult& cell : run.cells) make_cell_public(cell);
  return run;
}

}  // namespace oombench
