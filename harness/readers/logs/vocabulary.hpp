#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "harness/documents/explanation.hpp"

// The phrases that frameworks print, and what each one tells.

namespace oombench::readers {

enum class Trouble : std::uint8_t {
  none,
  // An allocation failed, in:
  torch_allocator,  ///< PyTorch's, which describes the card
  bfc_pool,         ///< TensorFlow's or XLA's
  arena,            ///< ONNX Runtime's
  arena_limit,      ///< the same, at its own limit
  reservation,      ///< an inference engine's check, at its start, of the share it is to take
  device,           ///< cudaMalloc or its like
  somewhere,        ///< the log does not say what
  library,          ///< cuDNN, cuBLAS or another of NVIDIA's
  size_overflow,
  // These may or may not come from lack of memory.
  library_failure,
  unknown_error,
  // These do not come from lack of GPU memory.
  host_memory,
  pinned_memory,
  shared_memory,
  bad_access,
  wrong_architecture,
  bad_argument,
  driver,
  hardware,
  program_error,
  // Not failures.
  harmless_warning,
  survived_shortage,
  retried_allocation,
};

/// The error that is explained is the first of the highest gravity.
enum class Gravity : std::uint8_t { none, harmless, retried, exception, suspect, fatal };

enum class Quantity : std::uint8_t {
  // Part of the error's own message.
  requested,
  capacity,
  allocated,
  reserved,
  unallocated,
  free,
  allowed,
  own_process,
  other_allocations,
  listed_process_id,
  listed_process,
  // Part of a report on the pool, which may come before or after the message.
  pool_limit,
  pool_in_use,
  pool_size,
  pool_limit_aside,
  pool_in_use_aside,
  program_need,
  // Printed on the way; the last before the error counts.
  announced_limit,
  total_at_start,
  free_at_start,
  compiler_budget,
  compiler_need,
  last_free,
  mini_batch,
  batch,
  resized_side,
};
inline constexpr std::size_t kQuantityCount = static_cast<std::size_t>(Quantity::resized_side) + 1;

enum class Clue : std::uint8_t {
  none,
  tensor_shape,  ///< The texts of the match are a shape and a type.
  error_code,    ///< The number of the match is a cudaError_t.
  gpu_library,   ///< One that throws std::bad_alloc when the card is full.
  pinning,
  speaks_of_memory,
  goes_on,  ///< The program says that it will do without.
  assigning_boxes,
  host_allocator,
  gpu_allocator,
  report_heading,
  training,
  validating,
  resizing,
  first_layer,
};

enum class Accelerator : std::uint8_t { nvidia, amd, intel, other };

struct Phrase {
  std::string_view pattern;  ///< See Pattern.
  Trouble trouble = Trouble::none;
  Gravity gravity = Gravity::none;
  std::vector<Quantity> figures;  ///< One for each number that the pattern keeps.
  Clue clue = Clue::none;
  std::optional<LogFramework> framework;
  bool is_of_another_framework = false;  ///< Of one that LogFramework does not name.
  Accelerator accelerator = Accelerator::nvidia;
  bool only_hints = false;  ///< Other programs than `framework` print it too.
  bool case_matters = false;
  bool ends_line = false;
};

/// Where several match at one place, the longest is meant, and then the earliest here.
const std::vector<Phrase>& log_vocabulary();

}  // namespace oombench::readers
