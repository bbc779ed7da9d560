#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace oombench::output {

struct SiteFile {
  std::string path;  ///< Within the site.
  std::string content;
};

/// Writes each file whole, in order, then removes the card pages of an earlier site that are not
/// among them. Throws, with no file changed, as `require_writable` and `lock_output` do; else
/// Fault.
void write_site(const std::vector<SiteFile>& files, const std::filesystem::path& folder);

}  // namespace oombench::output
