#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "harness/engine/workspace/source.hpp"

namespace oombench::engine {

/// cuDNN's answers, remembered in memory and on disk. Threads and processes share them as they
/// come. The disk is only a help: a file that is damaged or cannot be written costs time, and
/// nothing else.
///
/// A sweep leaves over a million answers, and each trial on a card is a new process. So the answers
/// are filed by batch, and a process reads only the files of the batches that it asks about.
class WorkspaceCache final : public WorkspaceSource {
 public:
  using Ask = std::function<std::vector<Bytes>(const ConvolutionProblem&)>;

  /// `identity` is all that the answers depend on: card, driver and cuDNN version. `ask` may be
  /// called by several threads at once.
  WorkspaceCache(const std::string& identity, Ask ask,
                 const std::filesystem::path& folder = default_folder());

  /// The answer stays valid for as long as the cache.
  std::span<const Bytes> candidates(const ConvolutionProblem& problem) override;

  /// $XDG_CACHE_HOME/oombench or ~/.cache/oombench; empty if neither is set.
  static std::filesystem::path default_folder();

 private:
  [[nodiscard]] std::string file_for(const ConvolutionProblem& problem) const;
  /// Takes in what has been added to the file since it was last read.
  void read_new_records(const std::string& file);

  Ask ask_;
  std::shared_mutex mutex_;
  std::unordered_map<ConvolutionProblem, std::vector<Bytes>, ProblemHash> answers_;
  std::string file_stem_;  ///< Empty if there is no folder.
  std::map<std::string, std::int64_t> bytes_read_;
};

}  // namespace oombench::engine
