#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/bytes.hpp"

namespace oombench::inline base {

/// Throws UsageError if it cannot be read or is larger than `largest`.
std::string read_file(const std::filesystem::path& path, Bytes largest);

/// Throws unless `write_file_whole` should work: Fault on a full disk, or else UsageError.
void require_writable(const std::filesystem::path& path, std::string_view what);

/// Replaces the file in one step, so that no reader or crash ever sees a part of it. A pipe or a
/// device is written to directly. Throws Fault.
void write_file_whole(const std::filesystem::path& path, std::string_view content);

/// Makes each write, though an earlier one failed. Then throws one Fault for all that did.
void write_each(const std::vector<std::function<void()>>& writes);

/// Makes an empty folder that only this user can open, and gives its path with no links in it. The
/// caller removes it. Throws Fault.
std::filesystem::path make_temporary_folder();

/// False also where it cannot be told.
bool is_there(const std::filesystem::path& path);

/// A pipe, a device, or a descriptor by name.
bool is_stream(const std::filesystem::path& path);

std::string host_name();

/// The folder that holds the running program.
std::filesystem::path program_folder();

}  // namespace oombench::inline base
