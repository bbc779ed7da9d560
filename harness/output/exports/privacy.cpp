#include "harness/output/exports/privacy.hpp"

#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include <set>
#include <utility>

#include "harness/base/files.hpp"
#include "harness/documents/invocation.hpp"

namespace oombench::output {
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

// The stored command is not trusted to be free of names, so it is made again from public fields.
std::string public_command(const RunDocument& run, const CellResult& cell, const Limit& limit) {
  Invocation trial = invocation_for(Invocation::Use::trial, run, cell);
  trial.device = trial.device.starts_with("sim:") ? "sim:" + without_folders(trial.device.substr(4))
                                                  : "cuda:0";
  trial.batch = limit.batch;
  trial.steps = {limit.failure.step + 1};
  trial.seed = limit.seed;
  trial.headroom_percent = limit.headroom_percent;
  if (const auto& variation = limit.variation) {
    if (!variation->addresses.empty()) trial.addresses = variation->addresses;
    trial.lasting_blocks = variation->lasting_blocks;
    trial.workspace_draw = variation->workspace_draw;
    trial.planted = variation->planted;
  }
  return command_of(trial);
}

void make_cell_public(const RunDocument& run, CellResult& cell) {
  PrivateNames paths;
  const auto shorten = [&](std::string& path) {
    const std::string whole = std::exchange(path, without_folders(path));
    if (whole != path) paths.add(whole, path);
  };
  // A script's arguments can hold anything, a password too, so only its name is published.
  if (!cell.command.empty()) {
    cell.workload = cell.label;
    cell.command = {"YOUR-COMMAND"};
  }
  shorten(cell.workload);
  for (auto& parameter : cell.parameters) {
    if (auto* text = std::get_if<std::string>(&parameter.second)) shorten(*text);
  }
  cell.input = paths.removed_from(cell.input);
  for (std::string& note : cell.notes) note = paths.removed_from(note);
  cell.message.clear();
  for (SafeBatch& safe : cell.safe) {
    if (!safe.limit) continue;
    safe.limit->message.clear();
    safe.limit->failure.short_reproduce.clear();
    safe.limit->failure.reproduce = public_command(run, cell, *safe.limit);
  }
  if (!cell.remedies) return;
  for (Remedy& remedy : cell.remedies->tried) remedy.reproduce.clear();
}

}  // namespace

PrivateNames PrivateNames::of_this_host(const std::filesystem::path& checkout) {
  const auto variable = [](const char* name) {
    return std::getenv(name) != nullptr ? std::getenv(name) : "";
  };
  PrivateNames names;
  names.add(checkout, "CHECKOUT");
  names.add(variable("HOME"), "HOME");
  names.add(host_name(), "HOST");
  names.add(split(host_name(), '.').front(), "HOST");
  if (const passwd* user = ::getpwuid(::geteuid())) names.add(user->pw_name, "USER");
  for (const char* name : {"USER", "SUDO_USER"}) names.add(variable(name), "USER");
  return names;
}

void PrivateNames::add(const std::string& name, const std::string& replacement) {
  if (name.size() < 2) return;
  const auto edge = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ? R"(\b)" : "";
  };
  replacements_.emplace_back(edge(name.front()) + RE2::QuoteMeta(name) + edge(name.back()),
                             replacement);
}

std::string PrivateNames::removed_from(std::string text) const {
  for (const auto& [pattern, replacement] : replacements_)
    RE2::GlobalReplace(&text, RE2(pattern, RE2::Latin1), replacement);
  return text;
}

RunDocument made_public(RunDocument run) {
  run.missing.clear();
  for (CellResult& cell : run.cells) make_cell_public(run, cell);
  std::erase_if(run.environment, [](const auto& fact) { return !is_public_fact(fact.first); });
  return run;
}

}  // namespace oombench::output
