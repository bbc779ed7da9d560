#include "harness/output/site/site_folder.hpp"

#include <fstream>
#include <set>

#include "harness/base/file_lock.hpp"
#include "harness/base/files.hpp"
#include "harness/output/exports/tables.hpp"
#include "harness/output/site/page.hpp"

namespace oombench::output {
namespace {

namespace fs = std::filesystem;

bool is_our_page(const fs::directory_entry& entry) {
  if (entry.path().extension() != ".html" || !fs::is_regular_file(entry.symlink_status()))
    return false;
  std::string opening(kPageOpening.size(), '\0');
  std::ifstream(entry.path(), std::ios::binary).read(opening.data(), std::ssize(opening));
  return opening == kPageOpening;
}

}  // namespace

void write_site(const std::vector<SiteFile>& files, const fs::path& folder) {
  const fs::path cards = folder / kCardsFolder;
  std::error_code error;
  fs::create_directories(cards, error);
  if (error)
    throw UsageError("--out: cannot make " + in_quotes(cards.string()) + ": " + error.message());
  for (const SiteFile& file : files) require_writable(folder / file.path, "--out");
  const auto lock = lock_output(cards);

  std::set<fs::path> written;
  for (const SiteFile& file : files) {
    write_file_whole(folder / file.path, file.content);
    written.insert(folder / file.path);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(cards)) {
    if (!written.contains(entry.path()) && is_our_page(entry)) fs::remove(entry.path());
  }
}

}  // namespace oombench::output
