#pragma once

#include <algorithm>
#include <map>

#include "harness/engine/trial/machine.hpp"

namespace oombench::engine {

/// The workspace that each convolution of a routine asks for first, as further entries of its table
/// of sizes. It is 0 if the convolution is empty, or does not go to cuDNN.
class FirstChoices {
 public:
  explicit FirstChoices(const Routine& routine);

  [[nodiscard]] SizeId id_for(std::uint32_t run) const { return id_of_run_[run]; }

  /// Writes them behind the routine's own sizes, which have been evaluated. Throws as `source`
  /// does.
  void evaluate(std::vector<std::int64_t>& sizes, WorkspaceSource& source);

 private:
  /// Different problems that vary with the same extents, such as those of one feature map.
  struct Group {
    std::vector<SizeId> extents;
    std::vector<std::uint32_t> runs{};
    SizeId first_id = 0;
    /// Rows of extents and their answers. A row is found by a hash, and replaced on a collision.
    std::vector<std::int64_t> recent{};
  };

  [[nodiscard]] Bytes first_choice(std::uint32_t run, std::span<const std::int64_t> sizes,
                                   WorkspaceSource& source) const;

  const Routine& routine_;
  std::vector<Group> groups_;
  std::vector<SizeId> id_of_run_;
  SizeId end_id_;
};

}  // namespace oombench::engine
