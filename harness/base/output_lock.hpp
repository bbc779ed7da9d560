#pragma once

#include <filesystem>

#include "harness/base/descriptor.hpp"

namespace oombench {

/// Keeps other runs of oombench from writing one file, which need not exist. It dies with its
/// process. Where the file system has no locks, or the path is a pipe or a device, it does nothing.
class OutputLock {
 public:
  enum class Reach : std::uint8_t {
    this_host,  ///< A lock on the folder itself, so that not even a kill leaves anything behind.
    all_hosts,  ///< An empty hidden file. After a kill it stays until the next holder removes it.
  };

  /// Reaches all hosts on a network file system. Throws Inconclusive if another run has the file.
  explicit OutputLock(const std::filesystem::path& path);
  OutputLock(const std::filesystem::path& path, Reach reach);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  Descriptor held_;
  std::filesystem::path lock_file_;
};

}  // namespace oombench
