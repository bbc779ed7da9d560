#include "harness/readers/logs/log_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "harness/base/descriptor.hpp"
#include "harness/readers/logs/suggestions.hpp"

namespace oombench::readers {
namespace {

constexpr std::size_t kLongestSignature = 4;

void refuse_other_formats(std::string_view first_bytes, const std::string& name) {
  constexpr std::string_view kPicture = "a picture; give the log as text";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSignatures = {{
      {"\x1F\x8B", "compressed; pipe it through zcat"},
      {"\x28\xB5\x2F\xFD", "compressed; pipe it through zstdcat"},
      {"\xFD\x37zX", "compressed; pipe it through xzcat"},
      {"PK\x03\x04", "a zip archive; pipe it through unzip -p"},
      {"\x89PNG", kPicture},
      {"\xFF\xD8\xFF", kPicture},
  }};
  for (const auto& [signature, what] : kSignatures) {
    if (first_bytes.starts_with(signature)) throw UsageError(fmt::format("{} is {}", name, what));
  }
}

}  // namespace

LogReader::LogReader(std::string name)
    : name_(std::move(name)),
      scanner_([this](const Sighting& seen) { collector_.take(seen); }),
      splitter_([this](const LogLine& line) {
        scanner_.feed(line);
        trend_.feed(line);
      }) {}

void LogReader::feed(std::string_view bytes) {
  if (first_bytes_.size() < kLongestSignature) {
    first_bytes_ += bytes.substr(0, kLongestSignature);
    refuse_other_formats(first_bytes_, name_);
  }
  splitter_.feed(bytes);
}

ExplainDocument LogReader::finish() {
  splitter_.finish();
  scanner_.finish();
  if (!scanner_.saw_text()) {
    throw UsageError(name_ + " is empty; errors go to standard error, so capture them with 2>&1");
  }
  LogEvidence log = collector_.evidence();
  const auto request = std::min<std::uint64_t>(log.bytes.requested.value_or(0), kLargestSize);
  log.trend = trend_.up_to(
      log.error.line, log.bytes.allocated ? *log.bytes.allocated + static_cast<Bytes>(request) : 0);
  const LogDiagnosis diagnosis = diagnose_log(log);
  return {.framework = log.framework,
          .cause = diagnosis.cause,
          .bytes = log.bytes,
          .line = log.error.trouble == Trouble::none ? std::nullopt : std::optional(log.error.line),
          .verdict = diagnosis.verdict,
          .arithmetic = diagnosis.arithmetic,
          .missing = diagnosis.missing,
          .notes = notes_on(log, diagnosis),
          .advice = suggest(log, diagnosis)};
}

ExplainDocument explain_log_file(const std::string& path) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : in_quotes(path);
  const auto unreadable = [&] {
    return UsageError(fmt::format("cannot read {}: {}", name, system_error_text()));
  };
  const Descriptor file(piped ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw unreadable();
  LogReader reader(name);
  std::array<char, 64 * kKiB> chunk{};
  while (const ssize_t count = ::read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw unreadable();
    if (count > 0) reader.feed({chunk.data(), static_cast<std::size_t>(count)});
  }
  return reader.finish();
}

}  // namespace oombench::readers
