#include "harness/app/unattended/state_folder.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <fstream>

#include "harness/app/publish.hpp"
#include "harness/app/sweep/shards.hpp"
#include "harness/base/child_process.hpp"
#include "harness/base/file_lock.hpp"
#include "harness/base/files.hpp"
#include "harness/documents/json.hpp"

namespace oombench::app {
namespace {

namespace fs = std::filesystem;

/// Throws unless the result may be a baseline.
RunDocument whole_sweep_in(const std::string& file) {
  const auto incomplete = [&](const std::string& why) {
    return Inconclusive(fmt::format("{} is incomplete ({})", in_quotes(file), why));
  };
  RunDocument run = read_run(file);
  if (run.shard.count > 1) throw incomplete(fmt::format("it is one shard of {}", run.shard.count));
  if (run.cells.empty()) throw incomplete("it has no cells");
  merge_shards({{file, run}});  // Refuses a result that lost a cell, or contradicts itself.
  const ExitStatus status = exit_status_of(run);
  if (status == ExitStatus::usage) throw UsageError(in_quotes(file) + " has an invalid cell");
  const bool has_batches = std::all_of(
      run.cells.begin(), run.cells.end(),
      [&](const CellResult& cell) { return cell.safe.size() == run.settings.steps.size(); });
  if (status != ExitStatus::fine || !has_batches) throw incomplete("a cell is not settled");
  if (std::any_of(run.cells.begin(), run.cells.end(), std::mem_fn(&CellResult::is_refuted)))
    throw Inconclusive(in_quotes(file) + " has a safe batch that failed in real PyTorch");
  return run;
}

}  // namespace

StateFolder::StateFolder(const fs::path& root) {
  std::error_code ignored;
  root_ = (fs::weakly_canonical(fs::absolute(root), ignored) / "").parent_path();
  if (root_.empty()) throw UsageError("cannot use the folder " + in_quotes(root.string()));
}

void StateFolder::accept(const Names& results,
                         const std::function<void(const std::string&)>& on_line) const {
  std::map<std::string, std::string> by_card;
  for (const std::string& file : results) {
    const std::string card = card_file_name(whole_sweep_in(file));
    if (!by_card.emplace(card, file).second)
      throw UsageError("two results are of the card " + card + "; give only one of them");
  }
  for (const auto& [card, file] : by_card) {
    write_with_folders(baseline_of(card), read_file(file, kLargestSize));
    const std::string record =
        fmt::format("{} accepted {} for {}", utc_now(), printable(file), card);
    if (!(std::ofstream(root_ / "accepted.log", std::ios::app) << record << std::endl))
      throw Fault(record + ", but cannot write in " + in_quotes(root_.string()));
    on_line(record);
  }
}

std::string StateFolder::publish(const std::function<void(const std::string&)>& on_left_out) const {
  constexpr double kWaitSeconds = 600;
  std::optional<FileLock> lock;
  try {
    lock.emplace(root_ / "locks/.site", "another process is still publishing", kWaitSeconds);
  } catch (const Inconclusive& error) {
    throw Fault(error.what());
  }
  return summary_of(publish_runs({root_ / "history"}, root_ / "site", on_left_out), root_ / "site");
}

std::string file_name_for(const std::string& text) {
  if (RE2::FullMatch(text, "[A-Za-z0-9][A-Za-z0-9._-]{0,79}")) return text;
  std::string plain = text.substr(0, 60);
  RE2::GlobalReplace(&plain, RE2("[^A-Za-z0-9]", RE2::Latin1), "_");
  // Released folders have the SHA-256 of the line in these names.
  ChildProcess hasher("sh", {"-c", R"(printf '%s\n' "$0" | sha256sum)", text});
  const auto digest = hasher.receive(60);
  if (!digest) throw Fault("sha256sum ended with " + hasher.finish(1));
  return plain + "-" + digest->substr(0, 12);
}

std::string card_file_name(const Provenance& run) {
  const std::string as_stored = dump(run.fact("uuid").empty() ? run.card.name : run.fact("uuid"));
  return file_name_for(as_stored.substr(1, as_stored.size() - 2));
}

void write_with_folders(const fs::path& file, std::string_view content) {
  std::error_code reported_by_the_write;
  fs::create_directories(file.parent_path(), reported_by_the_write);
  write_file_whole(file, content);
}

std::string NightVerdict::text() const {
  constexpr std::array kWords = {"PASSED", "REGRESSED", "BAD INPUT", "INCONCLUSIVE", "FAULT"};
  return fmt::format("{}: {}", kWords.at(static_cast<int>(status)), printable(reason));
}

void NightVerdict::save_in(const fs::path& report_folder) const {
  write_file_whole(report_folder / "verdict",
                   fmt::format("{} {}\n", static_cast<int>(status), text()));
}

std::optional<NightVerdict> NightVerdict::read_from(const fs::path& report_folder) {
  std::string line;
  std::getline(std::ifstream(report_folder / "verdict"), line);
  int status = 0;
  std::string reason;
  if (!RE2::FullMatch(line, RE2("([0-4]) [A-Z ]+: (.*)", RE2::Latin1), &status, &reason))
    return std::nullopt;
  return {{static_cast<ExitStatus>(status), reason}};
}

}  // namespace oombench::app
