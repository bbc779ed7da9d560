#pragma once

#include <filesystem>
#include <set>
#include <string_view>

#include "harness/base/names.hpp"
#include "workloads/core/inputs/inputs.hpp"

namespace oombench::readers {

struct SizeTableFile {
  Distribution sizes;
  Names notes;  ///< How it was read, where that could surprise.
};

/// The user's own input sizes, from a CSV: a table for each of the `kinds` whose columns its header
/// names. It may also name a count; other columns, and title rows above it, are passed over. Rows
/// come out sorted, so their order in the file changes nothing. Throws UsageError, naming the line,
/// and if it is of none of the kinds.
std::vector<SizeTableFile> read_size_tables(const std::filesystem::path& path,
                                            const std::set<Names>& kinds);

/// The same, for width and height alone.
Distribution parse_image_sizes(std::string_view text);

}  // namespace oombench::readers
