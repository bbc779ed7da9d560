#include "harness/app/publish.hpp"

#include <fmt/core.h>

#include "harness/documents/reading.hpp"
#include "harness/output/exports/exports.hpp"
#include "harness/output/site/page.hpp"
#include "harness/output/site/site_folder.hpp"
#include "workloads/core/definition/extents.hpp"
#include "workloads/networks/catalogue.hpp"

namespace oombench::app {
namespace {

std::optional<std::string> reason_to_leave_out(const RunDocument& run) {
  if (run.card.test_double) return "it comes from a test double of CUDA";
  if (run.card.capped) return "its memory was capped or shared, so its figures are not the card's";
  if (run.settings.batch) return "it asks about one batch, so its figures are not the largest";
  if (run.cells.empty()) return "it has no cells";
  return contradiction_in(run);
}

bool reads_users_files(const CellSettings& cell) {
  return cell.parameters.contains(image_sizes_parameter().key) ||
         std::none_of(catalogue().begin(), catalogue().end(),
                      [&](const Workload& known) { return known.name == cell.workload; });
}

/// The index comes last, so that it never links to a page that is not there yet.
std::vector<output::SiteFile> site_of(const output::Tables& tables) {
  std::vector<output::SiteFile> files;
  for (const output::CardClass& card : tables.classes())
    files.push_back({card.page_path(), output::card_page(card)});
  files.push_back({"tables.md", output::tables_markdown(tables)});
  files.push_back({"tables.csv", output::tables_csv(tables)});
  files.push_back({"tables.json", output::tables_json(tables)});
  files.push_back({"index.html", output::index_page(tables)});
  return files;
}

}  // namespace

Published publish_runs(const std::vector<std::string>& paths, const std::filesystem::path& folder,
                       const std::function<void(const std::string&)>& on_left_out) {
  if (folder.empty()) throw UsageError("--out: it must name a folder");
  std::vector<StoredRun> runs;
  for (StoredRun& stored : read_runs(paths, Histories::may_skip)) {
    if (const auto reason = reason_to_leave_out(stored.document)) {
      on_left_out(fmt::format("left out '{}': {}", printable(stored.file.string()), *reason));
    } else {
      runs.push_back(std::move(stored));
    }
  }
  if (runs.empty()) throw Inconclusive("there is no result to publish, so nothing was written");

  Published published{runs.size()};
  const output::Tables tables(std::move(runs), reads_users_files);
  output::write_site(site_of(tables), folder);
  for (const output::CardClass& card : tables.classes())
    ++(card.source == Source::measured ? published.measured_pages : published.simulated_pages);
  return published;
}

std::string summary_of(const Published& published, const std::filesystem::path& folder) {
  return fmt::format("Published {} run{} as {} measured and {} simulated card pages: {}\n",
                     published.runs, published.runs == 1 ? "" : "s", published.measured_pages,
                     published.simulated_pages, printable((folder / "index.html").string()));
}

}  // namespace oombench::app
