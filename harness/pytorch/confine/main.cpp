// confine SCRATCH COMMAND...: runs the command so that it can change no file outside SCRATCH.
//
// Landlock is what refuses the writes. A script expects its own folders to be writable, though, so
// where the kernel allows it they are first covered with overlays, whose changes end with the run.

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <vector>

#include "harness/pytorch/confine/landlock.hpp"
#include "harness/pytorch/confine/status.hpp"

namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

Paths entries_of(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

/// A name for it that has no comma, and that no later mount can hide.
std::string lasting_name(const fs::path& folder) {
  return "/proc/self/fd/" + std::to_string(::open(folder.c_str(), O_PATH | O_CLOEXEC));
}

bool enter_own_namespace() {
  const std::string user = std::to_string(::geteuid());
  const std::string group = std::to_string(::getegid());
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1";
  std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1";
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

/// Each comes after those above it. A folder that has a mount below it cannot be covered, so those
/// on the way to the user's own are tried too.
std::set<fs::path> folders_to_cover() {
  std::set<fs::path> folders = {"/dev/shm"};
  for (const fs::path& entry : entries_of("/")) {
    if (fs::is_directory(fs::symlink_status(entry))) folders.insert(entry);
  }
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  for (fs::path own : {fs::current_path(), fs::canonical(home != nullptr ? home : "/", ignored)}) {
    for (; own.has_relative_path(); own = own.parent_path()) folders.insert(own);
  }
  for (const char* system : {"/dev", "/proc", "/run", "/sys"}) folders.erase(system);
  return folders;
}

/// Returns the folders that it has covered.
Paths cover_with_overlays(const fs::path& scratch) {
  const fs::path start = fs::current_path();
  fs::create_directory(scratch / "changes");
  if (!enter_own_namespace() || ::mount("none", (scratch / "changes").c_str(), "tmpfs", 0, "") != 0)
    return {};
  const std::string real_scratch = lasting_name(scratch);
  const std::string changes = lasting_name(scratch / "changes");
  Paths covered;
  int count = 0;
  for (const fs::path& folder : folders_to_cover()) {
    if (!covered.empty() && folder.string().starts_with(covered.back().string() + "/")) continue;
    const std::string upper = changes + "/" + std::to_string(count++);
    fs::create_directory(upper);
    fs::create_directory(upper + "-work");
    std::string options = "userxattr,lowerdir=" + lasting_name(folder);
    options.append(",upperdir=").append(upper).append(",workdir=").append(upper).append("-work");
    if (::mount("overlay", folder.c_str(), "overlay", 0, options.c_str()) == 0)
      covered.push_back(folder);
  }
  if (::mount(real_scratch.c_str(), scratch.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0)
    throw fs::filesystem_error("cannot keep the scratch folder", {errno, std::system_category()});
  fs::current_path(start);
  return covered;
}

/// False if the kernel has no Landlock.
bool allow_writes_only_in(Paths folders) {
  using namespace oombench::pytorch::landlock;
  constexpr std::uint64_t kReading = kExecute | kReadFile | kReadFolder;
  const long version = ::syscall(kCreateRuleset, nullptr, 0, kAskVersion);
  const Ruleset handled{((kRefer - 1) & ~kReading) | (version >= 2 ? kRefer : 0) |
                        (version >= 3 ? kTruncate : 0)};
  const long rules = ::syscall(kCreateRuleset, &handled, sizeof handled, 0);
  if (rules < 0) return false;
  const auto allow = [&](const fs::path& path, std::uint64_t rights) {
    const PathBeneath rule{rights & handled.handled_rights,
                           ::open(path.c_str(), O_PATH | O_CLOEXEC)};
    ::syscall(kAddRule, rules, kPathBeneathRule, &rule, 0);
  };
  folders.emplace_back("/dev/shm");  // A DataLoader's workers hand their batches over there.
  for (const fs::path& folder : folders) allow(folder, handled.handled_rights);
  // CUDA names its threads through /proc.
  Paths devices = {"/proc",    "/dev/null", "/dev/zero", "/dev/tty",
                   "/dev/pts", "/dev/ptmx", "/dev/dxg"};
  for (const fs::path& entry : entries_of("/dev")) {
    if (entry.filename().string().starts_with("nvidia")) devices.push_back(entry);
  }
  for (const fs::path& device : devices) allow(device, kWriteFile | kTruncate);
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::syscall(kRestrictSelf, rules, 0) == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: confine SCRATCH COMMAND...");
  Paths writable = cover_with_overlays(argv[1]);
  writable.emplace_back(argv[1]);
  if (!allow_writes_only_in(writable)) throw std::runtime_error("this kernel offers no Landlock");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // Entering a namespace has cleared it.
  ::execvp(argv[2], argv + 2);
  std::cerr << "cannot start " << argv[2] << ": " << std::strerror(errno) << '\n';
  return 127;
} catch (const std::exception& error) {
  std::cerr << "the script cannot be kept from changing your files: " << error.what()
            << ". --unconfined runs it all the same.\n";
  return oombench::pytorch::kUnconfinedStatus;
}
