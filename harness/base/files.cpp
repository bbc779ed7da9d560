#include "harness/base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>

#include <array>
#include <random>

#include "harness/base/descriptor.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace oombench {
namespace {

namespace fs = std::filesystem;

std::string from_utf16(std::string text, const fs::path& path) {
  std::string result(text.size() * 2, '\0');
  char* in = text.data();
  char* out = result.data();
  std::size_t in_left = text.size();
  std::size_t out_left = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left != 0)
    throw UsageError(in_quotes(path.string()) + " is damaged UTF-16; save it as UTF-8");
  result.resize(result.size() - out_left);
  return result;
}

/// Where the bytes belong: a link is followed, not replaced.
fs::path destination_of(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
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

}  // namespace

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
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

std::string decoded_text(std::string bytes, const fs::path& path) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return from_utf16(std::move(bytes), path);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string read_text_file(const fs::path& path, Bytes largest) {
  return decoded_text(read_file(path, largest), path);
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
  const fs::path scratch = scratch_beside(destination_of(path));
  if (!create(scratch).is_open()) throw unwritable(system_error_text());
  fs::remove(scratch, error);
}

void write_file_whole(const fs::path& path, std::string_view content) {
  const auto failure = [&](int code) {
    return Fault(
        fmt::format("cannot write {}: {}", in_quotes(path.string()), system_error_text(code)));
  };
  if (is_stream(path)) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!write_all(stream, content)) throw failure(errno);
    return;
  }
  const fs::path destination = destination_of(path);
  const fs::path scratch = scratch_beside(destination);
  const Descriptor file = create(scratch);
  if (!write_all(file, content) || ::fsync(file.get()) != 0 ||
      ::rename(scratch.c_str(), destination.c_str()) != 0) {
    const int code = errno;
    ::unlink(scratch.c_str());
    throw failure(code);
  }
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace oombench
