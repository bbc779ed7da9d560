#include "harness/engine/workspace/cache.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstdlib>

#include "harness/base/descriptor.hpp"
#include "workloads/core/inputs/random.hpp"

namespace oombench::engine {
namespace {

std::uint64_t digest(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
  return hash;
}

/// A record is a line: the problem's key, its sizes, and a digest of those that exposes a torn
/// write.
std::string sealed(std::string_view numbers) {
  return fmt::format("{}#{:016x}", numbers, digest(numbers));
}

/// None unless the record is whole.
std::vector<std::int64_t> numbers_in(std::string_view record) {
  const std::string_view text = record.substr(0, record.find('#'));
  std::vector<std::int64_t> numbers;
  if (record != sealed(text)) return numbers;
  for (const char* next = text.data(); next < text.data() + text.size(); ++next)
    next = std::from_chars(next, text.data() + text.size(), numbers.emplace_back()).ptr;
  return numbers;
}

}  // namespace

WorkspaceCache::WorkspaceCache(const std::string& identity, Ask ask,
                               const std::filesystem::path& folder)
    : ask_(std::move(ask)) {
  if (folder.empty()) return;
  file_stem_ = folder / fmt::format("cudnn-workspace-3-{:016x}", digest(identity));
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
}

// Small batches have the most answers, since their padded images vary most, and so get a file each.
std::string WorkspaceCache::file_for(const ConvolutionProblem& problem) const {
  constexpr std::int64_t kSmallBatches = 64;
  const std::int64_t batch = problem.x[0];
  const std::int64_t number = batch < kSmallBatches ? batch : kSmallBatches + batch % kSmallBatches;
  return file_stem_.empty() ? "" : fmt::format("{}-{}.txt", file_stem_, number);
}

void WorkspaceCache::read_new_records(const std::string& file) {
  const Descriptor source(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::int64_t& bytes_read = bytes_read_[file];
  std::string text(std::max<std::int64_t>(::lseek(source.get(), 0, SEEK_END) - bytes_read, 0),
                   '\0');
  text.resize(std::max<ssize_t>(::pread(source.get(), text.data(), text.size(), bytes_read), 0));
  std::size_t taken = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const auto numbers = numbers_in(std::string_view(text).substr(start, end - start));
    ConvolutionProblem::Key key{};
    // A last record that is not whole may still be on its way, and is read again.
    if (numbers.size() <= key.size()) continue;
    taken = end;
    std::copy_n(numbers.begin(), key.size(), key.begin());
    answers_.try_emplace(ConvolutionProblem::from_key(key), numbers.begin() + key.size(),
                         numbers.end());
  }
  bytes_read += static_cast<std::int64_t>(taken);
}

std::span<const Bytes> WorkspaceCache::candidates(const ConvolutionProblem& problem) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = answers_.find(problem); found != answers_.end()) return found->second;
  }
  const std::string file = file_for(problem);
  std::unique_lock lock(mutex_);
  read_new_records(file);
  if (const auto found = answers_.find(problem); found != answers_.end()) return found->second;

  lock.unlock();
  std::vector<Bytes> sizes = ask_(problem);
  const std::string record =
      "\n" + sealed(fmt::format("{} {}", fmt::join(problem.key(), " "), fmt::join(sizes, " ")));
  const Descriptor sink(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  lock.lock();
  const auto [answer, is_new] = answers_.emplace(problem, std::move(sizes));
  if (is_new) std::ignore = ::write(sink.get(), record.data(), record.size());
  return answer->second;
}

std::filesystem::path WorkspaceCache::default_folder() {
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "oombench"}, {"HOME", ".cache/oombench"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  return {};
}

}  // namespace oombench::engine
