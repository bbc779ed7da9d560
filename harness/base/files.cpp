#include "harness/base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <array>
#include <random>

#include "harness/base/descriptor.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace oombench::inline base {
namespace {

namespace fs = std::filesystem;

/// Where the bytes belong: a link is followed, not replaced.
fs::path destination_of(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// A name beside `destination` that no other writer uses, on this host or another.
fs::path scratch_beside(const fs::path& destination) {
  std::random_device random;
  return destination.parent_path() / fmt::format(".oombench-{:08x}{:08x}.tmp", random(), random());
}

Descriptor create(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

bool write_all(const Descriptor& file, std::string_view content) {
  while (file.is_open() && !content.empty()) {
    const ssize_t written = ::write(file.get(), content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return file.is_open();
}

/// It has no name, so a kill leaves nothing behind. Not open where the file system cannot do that.
Descriptor create_nameless_beside(const fs::path& destination) {
  return Descriptor(::open(folder_of(destination).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
}

bool give_name(const Descriptor& nameless, const fs::path& name) {
  const std::string self = fmt::format("/proc/self/fd/{}", nameless.get());
  return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// Makes `scratch`, on the disk and with the permissions of what it will replace. Sets errno.
bool write_replacement(const fs::path& scratch, const fs::path& destination,
                       std::string_view content) {
  const auto fill = [&](const Descriptor& file) {
    struct stat old {};
    if (file.is_open() && ::stat(destination.c_str(), &old) == 0)
      ::fchmod(file.get(), old.st_mode & ACCESSPERMS);
    return write_all(file, content) && ::fsync(file.get()) == 0;
  };
  if (const Descriptor nameless = create_nameless_beside(destination); nameless.is_open()) {
    if (!fill(nameless)) return false;
    if (give_name(nameless, scratch)) return true;
  }
  return fill(create(scratch));
}

/// Zero if a byte can be written in the folder of `destination`, and otherwise errno.
int error_writing_beside(const fs::path& destination) {
  if (const Descriptor nameless = create_nameless_beside(destination); nameless.is_open())
    return write_all(nameless, "\n") ? 0 : errno;
  const fs::path scratch = scratch_beside(destination);
  const int code = write_all(create(scratch), "\n") ? 0 : errno;
  ::unlink(scratch.c_str());
  return code;
}

Fault write_failure(const fs::path& path, int code) {
  return Fault{
      fmt::format("cannot write {}: {}", in_quotes(path.string()), system_error_text(code))};
}

}  // namespace

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_stream(const fs::path& path) {
  // These are links to whatever a descriptor has open, which may be a log that must not be
  // replaced.
  const bool names_a_descriptor =
      path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd";
  std::error_code ignored;
  return names_a_descriptor || fs::is_other(path, ignored);
}

std::string read_file(const fs::path& path, Bytes largest) {
  const auto unreadable = [&](const std::string& reason) {
    return UsageError(fmt::format("cannot read {}: {}", in_quotes(path.string()), reason));
  };
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw unreadable(system_error_text());
  const std::string too_large = "it is larger than " + format_bytes(largest);
  std::error_code has_no_size;
  const auto size = fs::file_size(path, has_no_size);
  if (!has_no_size && size > static_cast<std::uintmax_t>(largest)) throw unreadable(too_large);
  std::string text;
  if (!has_no_size) text.reserve(size);
  std::array<char, 64 * kKiB> chunk{};
  while (const ssize_t count = ::read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw unreadable(system_error_text());
    if (count > 0) text.append(chunk.data(), count);
    if (std::ssize(text) > largest) throw unreadable(too_large);
  }
  return text;
}

void require_writable(const fs::path& path, std::string_view what) {
  const auto unwritable = [&](const std::string& reason) {
    return UsageError(
        fmt::format("{}: cannot write {}: {}", what, in_quotes(path.string()), reason));
  };
  std::error_code error;
  if (!path.has_filename() || fs::is_directory(path, error))
    throw unwritable("it is not a file name");
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw unwritable(system_error_text());
  if (is_stream(path)) return;
  const int code = error_writing_beside(destination_of(path));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) throw write_failure(path, code);
  if (code != 0) throw unwritable(system_error_text(code));
}

void write_file_whole(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!write_all(stream, content)) throw write_failure(path, errno);
    return;
  }
  const fs::path destination = destination_of(path);
  const fs::path scratch = scratch_beside(destination);
  if (!write_replacement(scratch, destination, content) ||
      ::rename(scratch.c_str(), destination.c_str()) != 0) {
    const int code = errno;
    ::unlink(scratch.c_str());
    throw write_failure(path, code);
  }
  // So that the new name outlasts a power cut. Not every file system can do it.
  ::fsync(Descriptor(::open(folder_of(destination).c_str(), O_RDONLY | O_CLOEXEC)).get());
}

void write_each(const std::vector<std::function<void()>>& writes) {
  std::string failures;
  for (const auto& write : writes) {
    try {
      write();
    } catch (const Fault& error) {
      failures += (failures.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (!failures.empty()) throw Fault(failures);
}

std::filesystem::path make_temporary_folder() {
  std::string folder = std::filesystem::temp_directory_path() / "oombench-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr)
    throw Fault("cannot make a temporary folder: " + system_error_text());
  return std::filesystem::canonical(folder);
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace oombench::inline base
