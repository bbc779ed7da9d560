#pragma once

#include <array>

#include "harness/readers/logs/memory_trend.hpp"
#include "harness/readers/logs/scanner.hpp"

namespace oombench::readers {

struct LoggedError {
  Trouble trouble = Trouble::none;
  Gravity gravity = Gravity::none;
  std::int64_t line = 0;
};

/// A line of PyTorch's list of the processes on the card.
struct ListedProcess {
  std::uint64_t id = 0;
  Bytes bytes = 0;
};

/// What a log says about its first real error.
struct LogEvidence {
  LoggedError error;
  LoggedError later_error;  ///< The next of another kind.
  std::optional<LogFramework> framework;
  Accelerator accelerator = Accelerator::nvidia;
  LogBytes bytes;
  MemoryTrend trend;
  Clue activity = Clue::none;  ///< Validating, resizing or building the first layer.
  std::vector<ListedProcess> processes;
  std::array<std::optional<Bytes>, kQuantityCount> figures;  ///< None above kLargestSize.

  std::optional<Bytes> operator[](Quantity figure) const {
    return figures[static_cast<std::size_t>(figure)];
  }

  /// The listed processes that cannot be the job itself, the largest first.
  [[nodiscard]] std::vector<ListedProcess> neighbours() const;
};

/// Something seen in a log, and its offset there.
template <typename Value>
struct Placed {
  Value value{};
  std::int64_t offset = 0;
};

/// Picks the first real error from a stream of phrases, and the figures that belong to it.
class EvidenceCollector {
 public:
  void take(const Sighting& seen);
  [[nodiscard]] LogEvidence evidence() const;

 private:
  using Figures = std::array<std::optional<PrintedNumber>, kQuantityCount>;
  static constexpr std::size_t kAnotherFramework = 6;
  /// For each framework, by a sure phrase and then by a hint.
  using Mentions = std::array<std::array<std::optional<std::int64_t>, kAnotherFramework + 1>, 2>;

  /// What was last seen, whether or not an error follows.
  struct Recent {
    Figures figures;
    Mentions mentions;  ///< Offsets.
    Placed<Clue> activity;
    Placed<Clue> allocator;
    std::int64_t last_free_offset = 0;
    std::optional<std::int64_t> heading_offset;
    std::optional<Placed<PrintedNumber>> limit;
    std::optional<std::int64_t> warning_end;
    std::optional<Placed<PrintedNumber>> request;  ///< In words that any library may use.
    std::optional<std::int64_t> pinning_offset;
    std::optional<std::int64_t> gpu_library_offset;
    Placed<std::int64_t> line_that_goes_on;
    Placed<Accelerator> accelerator;
  };

  /// The error that is to be explained, so far.
  struct Chosen {
    LoggedError error;
    LoggedError later_error;
    const Phrase* phrase = nullptr;
    std::int64_t offset = 0;
    Figures figures;
    Figures nearby_figures;  ///< For a message that has none of its own.
    Mentions distances;
    Accelerator accelerator = Accelerator::nvidia;
    bool is_pinning = false;
    bool is_in_gpu_library = false;
    Clue activity = Clue::none;
    Clue allocator = Clue::none;
    std::vector<ListedProcess> processes;
    bool complete = false;  ///< The next message has begun.
  };

  void take_error(const Sighting& seen);
  [[nodiscard]] bool continues_warning(const Sighting& seen) const;
  [[nodiscard]] bool is_said_in_passing(const Sighting& seen) const;
  [[nodiscard]] bool supersedes(const Sighting& seen) const;
  void choose(const Sighting& seen);
  void take_message_figures(const Sighting& seen);
  void take_message_figure(Quantity figure, PrintedNumber number);
  void take_nearby_figure(const Sighting& seen, Quantity figure, PrintedNumber number);
  void pass_over_chosen();
  void take_other_figure(const Sighting& seen, Quantity figure, PrintedNumber number);
  void take_clue(const Sighting& seen);
  void take_mention(const Sighting& seen);
  [[nodiscard]] std::optional<LogFramework> framework() const;

  Recent recent_;
  Chosen chosen_;
  Chosen superseded_;
  Figures pool_report_;
};

}  // namespace oombench::readers
