#include "harness/base/output_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <optional>
#include <random>
#include <set>
#include <thread>

#include "harness/base/clock.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace oombench {
namespace {

namespace fs = std::filesystem;

/// A process that was just killed keeps its locks until its memory has been freed.
constexpr double kDyingSeconds = 1;

/// The same for every spelling of a path, and for a link to it.
fs::path true_name_of(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

/// These keep the locks of a folder to the host that took them.
OutputLock::Reach reach_needed_for(const fs::path& path) {
  const std::set<std::uint32_t> network_file_systems = {
      0x00006969,  // NFS
      0x0BD00BD0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00C36400,  // Ceph
      0xFF534D42,  // CIFS
      0xFE534D42,  // SMB2
      0x65735546,  // FUSE
  };
  struct statfs system {};
  const bool is_shared = ::statfs(true_name_of(path).parent_path().c_str(), &system) == 0 &&
                         network_file_systems.contains(static_cast<std::uint32_t>(system.f_type));
  return is_shared ? OutputLock::Reach::all_hosts : OutputLock::Reach::this_host;
}

// Both of these give nothing if another has the lock, and a closed descriptor if none can be had.

/// A folder takes only read locks, which exclude nobody, so each taker looks for a second one.
std::optional<Descriptor> lock_byte_of(const fs::path& folder, off_t byte) {
  Descriptor held(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock range {};
  range.l_type = F_RDLCK;
  range.l_start = byte;
  range.l_len = 1;
  if (::fcntl(held.get(), F_OFD_SETLK, &range) != 0) return Descriptor();
  range.l_type = F_WRLCK;
  if (::fcntl(held.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK) return std::nullopt;
  return held;
}

std::optional<Descriptor> lock_whole(const fs::path& file) {
  Descriptor held(::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!held.is_open()) return held;
  if (::flock(held.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    ::unlink(file.c_str());
    return Descriptor();
  }
  // The last holder may have removed the file since it was opened.
  struct stat opened {};
  struct stat named {};
  if (::fstat(held.get(), &opened) != 0 || ::stat(file.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    return std::nullopt;
  }
  return held;
}

}  // namespace

OutputLock::OutputLock(const fs::path& path) : OutputLock(path, reach_needed_for(path)) {}

OutputLock::OutputLock(const fs::path& path, Reach reach) {
  const fs::path target = true_name_of(path);
  if (is_stream(path) || target.empty()) return;
  const std::string digest = digest_of(target.filename().string());
  const auto byte = static_cast<off_t>(std::stoull(digest, nullptr, 16) >> 2U);
  const fs::path file = target.parent_path() / (".oombench-" + digest + ".lock");
  const bool by_file = reach == Reach::all_hosts;

  std::random_device random;
  const Stopwatch waited;
  while (waited.seconds() < kDyingSeconds) {
    if (auto held = by_file ? lock_whole(file) : lock_byte_of(target.parent_path(), byte)) {
      held_ = std::move(*held);
      if (by_file && held_.is_open()) lock_file_ = file;
      return;
    }
    // Two that start together may each see the other, and must not try again together.
    std::this_thread::sleep_for(std::chrono::milliseconds(1 + random() % 20));
  }
  throw Inconclusive(fmt::format(
      "another oombench is writing {}; wait for it, or choose another --out{}",
      in_quotes(path.string()),
      by_file ? ". If its host is down, remove " + file.filename().string() + " from that folder"
              : ""));
}

OutputLock::~OutputLock() {
  if (!lock_file_.empty()) ::unlink(lock_file_.c_str());
}

}  // namespace oombench
