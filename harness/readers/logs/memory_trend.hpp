#pragma once

#include <vector>

#include "harness/base/bytes.hpp"
#include "harness/readers/logs/line_splitter.hpp"

namespace oombench::readers {

/// What the memory figures of a job's progress lines did before it failed.
struct MemoryTrend {
  enum class Shape : std::uint8_t { unknown, steady_growth, late_jump };

  Shape shape = Shape::unknown;
  Bytes from = 0;
  Bytes to = 0;
};

/// Gathers those figures, in a fixed amount of memory.
class TrendCollector {
 public:
  void feed(const LogLine& line);

  /// Of the figures up to the line of the error. `need` is what the job held and asked for when it
  /// failed, or 0 if its message does not say.
  [[nodiscard]] MemoryTrend up_to(std::int64_t line, Bytes need) const;

 private:
  /// Consecutive figures.
  struct Stretch {
    std::int64_t first_line = 0;
    std::int64_t count = 0;
    Bytes least = 0;
    Bytes most = 0;

    void join(const Stretch& next);
  };

  std::vector<Stretch> stretches_;
  std::int64_t stretch_length_ = 1;
};

}  // namespace oombench::readers
