#include "harness/pytorch/script_workload.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/parse.hpp"
#include "harness/base/text.hpp"

namespace oombench::pytorch {
namespace {

std::string file_name(const std::string& word) { return std::filesystem::path(word).filename(); }

bool is_python(const std::string& word) { return file_name(word).starts_with("python"); }

/// The same script under another Python is the same workload, so that the two can be compared.
std::string name_of_command(Names command) {
  if (is_python(command.front())) command.front() = "python";
  return join(command, " ");
}

std::string digest_of_sources(const Names& command) {
  std::string sources;
  for (const std::string& word : command) {
    if (word.ends_with(".py") && is_there(word)) sources += read_file(word, kGiB);
  }
  return digest_of(sources);
}

Parameter parameter_for(const std::string& key, bool is_number) {
  constexpr std::int64_t kFirstValueSearched = 64;
  const std::string meaning = "stands for {" + key + "} in the command";
  if (is_number) return number(key, kFirstValueSearched, 1, 1 << 20, meaning);
  return {.key = key, .meaning = meaning, .default_value = "", .is_path = true};
}

}  // namespace

Workload script_workload(const Names& command, const std::map<std::string, std::string>& given,
                         const std::string& searched_key, bool is_confined) {
  Workload workload{
      .name = name_of_command(command),
      .family = "script",
      .parameters = {number(kExecutedStepsKey, 32, 4, 10'000, "steps that the script itself runs")},
      .framework = Framework::recorded,
      .own_batch = has_placeholder(command, "batch") ? 0 : 1,
      // Its keys have no defaults that a printed command could leave out.
      .cautious_defaults = [](const Arguments& /*arguments*/) { return ParameterValues{}; },
      .script = UserScript{command, digest_of_sources(command), is_confined}};
  for (const char* own : {"batch", "seed", "scratch"}) {
    if (given.contains(own) || searched_key == own)
      throw UsageError(fmt::format("oombench itself gives {{{}}} its values", own));
  }
  for (const auto& [key, value] : given) {
    if (key != searched_key && has_placeholder(command, key))
      workload.parameters.push_back(parameter_for(key, false));
  }
  if (!searched_key.empty()) {
    if (!has_placeholder(command, searched_key))
      throw UsageError(fmt::format("--search: the command has no {{{}}}", printable(searched_key)));
    workload.parameters.push_back(parameter_for(searched_key, true));
  }
  return workload;
}

std::string script_name(const Names& command) {
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (command[i].ends_with(".py") || command[i].ends_with(".sh")) return file_name(command[i]);
    if (i == 2 && command[1] == "-m" && is_python(command[0])) return command[i];
  }
  return file_name(command.front());
}

bool has_placeholder(const Names& command, const std::string& key) {
  return with_values(command, {{key, ""}}) != command;
}

Names with_values(Names command, const std::map<std::string, std::string>& values) {
  for (std::string& word : command) {
    for (std::size_t open = 0; (open = word.find('{', open)) != std::string::npos; ++open) {
      const std::size_t close = word.find('}', open);
      const auto found = values.find(word.substr(open + 1, close - open - 1));
      if (close == std::string::npos || found == values.end()) continue;
      word.replace(open, close - open + 1, found->second);
      open += found->second.size() - 1;
    }
  }
  return command;
}

}  // namespace oombench::pytorch
