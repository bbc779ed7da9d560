#include "harness/readers/logs/memory_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace oombench::readers {
namespace {

/// The memory of the largest single GPU.
constexpr Bytes kLargestCard = 288 * kGiB;
/// No card that TensorFlow supports leaves it less, unless the memory was taken or withheld.
constexpr Bytes kSmallestPool = 512 * kMiB;
/// The most that any card profile allows for a CUDA context and its libraries.
constexpr Bytes kLargestContext = 1536 * kMiB;
/// The driver refuses the last of what it calls free.
constexpr Bytes kDriverSlack = 128 * kMiB;
/// A safe batch leaves 5% unused by default. A job that wastes less than that has outgrown the
/// card.
constexpr Bytes kTrappedPercent = 5;
/// A desktop or NCCL's buffers take less than this, and cannot be given up.
constexpr Bytes kForeignPercent = 10;
/// Under a limit that was set, less waste than this leaves the limit to blame.
constexpr Bytes kTrappedUnderLimitPercent = 25;

bool is_at_least_percent(Bytes part, Bytes percent, Bytes whole) {
  return part > 0 && part >= whole / 100 * percent;
}

std::string share(Bytes part, Bytes whole) {
  return fmt::format(
      "{:.0f}%", 100 * static_cast<double>(part) / static_cast<double>(std::max<Bytes>(whole, 1)));
}

/// fmt::format, with every figure given as a size.
template <typename... Sizes>
std::string with_sizes(std::string_view format, Sizes... sizes) {
  return fmt::format(fmt::runtime(format), format_bytes(sizes)...);
}

LogDiagnosis absurd_request(std::string arithmetic) {
  return {LogCause::oversized_request, Situation::absurd_request,
          "A bug or a runaway shape: one request is larger than any card.", std::move(arithmetic)};
}

LogDiagnosis held_elsewhere(std::string arithmetic) {
  return {LogCause::other_process, Situation::other_process,
          "Something else holds the card's memory, most likely another process.",
          std::move(arithmetic)};
}

LogDiagnosis fragmented(Bytes trapped, Bytes free, Bytes request, Bytes room) {
  return {LogCause::fragmentation, Situation::fragmented,
          "Fragmentation: there is enough unused memory, but not in one piece.",
          fmt::format("unused in the pool {} ({} of {}){} >= request {}", format_bytes(trapped),
                      share(trapped, room), format_bytes(room),
                      free > 0 ? " + free " + format_bytes(free) : "", format_bytes(request))};
}

LogDiagnosis too_large(std::string arithmetic) {
  return {LogCause::capacity, Situation::full,
          "The job needs more memory than the card has for it.", std::move(arithmetic)};
}

LogDiagnosis at_set_limit(std::string arithmetic) {
  return {LogCause::capacity, Situation::at_set_limit,
          "The job needs more memory than the limit that was set for it.", std::move(arithmetic)};
}

std::string need_against(Bytes allocated, Bytes request, Bytes room) {
  return with_sizes("allocated {} + request {} = {}", allocated, request, allocated + request) +
         fmt::format(", {} of {}", share(allocated + request, room), format_bytes(room));
}

std::string known_figures(const LogEvidence& log) {
  std::vector<std::string> known;
  if (log.bytes.requested) known.push_back("request " + format_request(*log.bytes.requested));
  const auto add = [&](std::string_view name, std::optional<Bytes> bytes) {
    if (bytes) known.push_back(fmt::format("{} {}", name, format_bytes(*bytes)));
  };
  add("whole program", log[Quantity::program_need]);
  add("capacity", log.bytes.capacity);
  add("allocated", log.bytes.allocated);
  add("reserved", log.bytes.reserved);
  add("free", log.bytes.free);
  return known.empty() ? "the message has no sizes" : "the log gives only: " + join(known, ", ");
}

std::string missing_fact(const LogEvidence& log) {
  const Trouble trouble = log.error.trouble;
  if (trouble == Trouble::torch_allocator && log.bytes.allocated && log.bytes.free) {
    return "how much PyTorch had reserved, as torch.cuda.memory_reserved() gives it.";
  }
  if (trouble == Trouble::torch_allocator) {
    return "the whole of PyTorch's message, which says what is allocated, reserved and free.";
  }
  if (trouble == Trouble::bfc_pool && log.bytes.allocated && log.bytes.capacity) {
    return "the size of the request, in the line with 'ran out of memory trying to allocate'.";
  }
  if (trouble == Trouble::bfc_pool && log.framework == LogFramework::tensorflow) {
    return "the Limit and InUse lines that TensorFlow logs on standard error beside this message.";
  }
  if (trouble == Trouble::bfc_pool && log.framework == LogFramework::jax) {
    return "the size of JAX's pool: bytes_limit in jax.devices()[0].memory_stats().";
  }
  return "how much of the card was already in use when the job started.";
}

LogDiagnosis too_few_figures(const LogEvidence& log) {
  std::string what = "GPU memory ran out";
  if (log.error.trouble == Trouble::library) what = "a CUDA library could not get GPU memory";
  if (log.error.trouble == Trouble::arena) what = "ONNX Runtime's arena could not grow";
  if (log.error.trouble == Trouble::somewhere) what = "memory ran out";
  if (log.error.gravity == Gravity::suspect) what = "memory may have run out";
  return {LogCause::undetermined, Situation::unknown_holder,
          fmt::format("Can't tell why: {}, and the log does not say what holds it.", what),
          known_figures(log), missing_fact(log)};
}

/// This process's use of the card. In a container, PyTorch lists it under the host's id for it.
std::optional<Bytes> own_process_bytes(const LogEvidence& log) {
  if (log[Quantity::own_process]) return log[Quantity::own_process];
  if (log.processes.size() != 1 || !log.bytes.reserved) return std::nullopt;
  const Bytes listed = log.processes.front().bytes;
  return listed >= *log.bytes.reserved ? std::optional(listed) : std::nullopt;
}

/// PyTorch's message with every figure: capacity = reserved + free + whatever is outside PyTorch.
LogDiagnosis diagnose_whole_card(const LogEvidence& log, Bytes request) {
  const Bytes capacity = *log.bytes.capacity;
  const Bytes allocated = *log.bytes.allocated;
  const Bytes reserved = *log.bytes.reserved;
  const Bytes free = *log.bytes.free;
  const Bytes trapped = std::max<Bytes>(reserved - allocated, 0);
  const Bytes outside = capacity - free - reserved;
  const auto own = own_process_bytes(log);
  const Bytes own_outside = own ? std::max<Bytes>(*own - reserved, 0) : 0;
  const Bytes context = std::min({own ? own_outside : capacity, kLargestContext, capacity / 2});
  const Bytes foreign = std::max<Bytes>(outside - context, 0);

  const bool fits_unfragmented = trapped + free >= request && allocated + request <= capacity;
  const bool fits_alone = foreign > 0 && foreign + trapped + free >= request;
  const bool is_fragmented =
      fits_unfragmented && is_at_least_percent(trapped, kTrappedPercent, capacity);
  if (fits_alone && is_at_least_percent(foreign, kForeignPercent, capacity) &&
      (!is_fragmented || foreign > trapped)) {
    LogDiagnosis result = held_elsewhere(
        with_sizes("capacity {} - free {} - reserved {} = {} held outside PyTorch; request {}",
                   capacity, free, reserved, outside, request));
    if (own_outside - context > foreign / 2) {
      result.situation = Situation::own_process;
      result.verdict =
          "Something other than PyTorch holds the card's memory, in this same process.";
    }
    return result;
  }
  if (is_fragmented) return fragmented(trapped, free, request, capacity);

  LogDiagnosis result =
      too_large(trapped + free < request && allocated <= capacity
                    ? with_sizes("request {} > free {} + unused in the pool {}; allocated {} of {}",
                                 request, free, trapped, allocated, capacity)
                    : need_against(allocated, request, capacity));
  if (fits_unfragmented && free < request) result.trapped_bytes = trapped;
  if (fits_alone && foreign + free >= request) result.foreign_bytes = foreign;
  return result;
}

/// Under set_per_process_memory_fraction, PyTorch refuses without asking the card.
std::optional<LogDiagnosis> diagnose_fraction(const LogEvidence& log, Bytes request) {
  const auto allowed = log[Quantity::allowed];
  const auto allocated = log.bytes.allocated;
  if (!allowed || !allocated || allowed >= log.bytes.capacity) return std::nullopt;
  const Bytes reserved = log.bytes.reserved.value_or(*allocated);
  // Each figure is rounded to two decimals.
  if (reserved + request < *allowed - *allowed / 100 || log.bytes.free < request)
    return std::nullopt;
  const Bytes trapped = reserved - *allocated;
  if (*allocated + request <= *allowed &&
      is_at_least_percent(trapped, kTrappedUnderLimitPercent, *allowed)) {
    return fragmented(trapped, *allowed - reserved, request, *allowed);
  }
  return at_set_limit(need_against(*allocated, request, *allowed) + " allowed");
}

std::optional<LogDiagnosis> diagnose_neighbours(const LogEvidence& log, Bytes request) {
  Bytes held = 0;
  for (const ListedProcess& process : log.neighbours()) held += process.bytes;
  const auto& [requested, capacity, allocated, reserved, free] = log.bytes;
  if (!capacity || held <= *capacity / 2 || held + free.value_or(0) < request) return std::nullopt;
  return held_elsewhere(
      with_sizes("other processes hold {} of {}; request {}", held, *capacity, request));
}

/// An inference engine has allocated nothing when it first looks at the card.
LogDiagnosis diagnose_reservation(const LogEvidence& log) {
  const auto& [requested, capacity, allocated, reserved, free] = log.bytes;
  if (capacity && free && is_at_least_percent(*capacity - *free, kForeignPercent, *capacity)) {
    return held_elsewhere(with_sizes("capacity {} - free {} = {} in use before the engine started",
                                     *capacity, *free, *capacity - *free));
  }
  return {LogCause::capacity, Situation::at_set_limit,
          "The engine's settings ask for more GPU memory than there is for it.",
          known_figures(log)};
}

LogDiagnosis diagnose_card(const LogEvidence& log, Bytes request) {
  if (auto limited = diagnose_fraction(log, request)) return *limited;
  if (auto shared = diagnose_neighbours(log, request)) return *shared;
  const auto& [requested, capacity, allocated, reserved, free] = log.bytes;
  if (const auto other = log[Quantity::other_allocations]; other && allocated && capacity)
    return too_large(need_against(*allocated + *other, request, *capacity) + " allowed");
  if (free > request + kDriverSlack && !(capacity && allocated > capacity)) {
    if (!reserved && log.error.trouble == Trouble::torch_allocator) return too_few_figures(log);
    return {LogCause::undetermined, Situation::refused_with_room,
            "Can't tell: the card had room for the request, and still refused it.",
            with_sizes("request {} < free {}", request, *free),
            "whether the host had RAM to spare. Windows and WSL back GPU memory with it."};
  }
  if (!capacity) return too_few_figures(log);
  if (allocated && reserved && free) return diagnose_whole_card(log, request);

  if (allocated && *allocated + request > *capacity - std::min(kLargestContext, *capacity / 10)) {
    return too_large(need_against(*allocated, request, *capacity));
  }
  if (const auto own = log[Quantity::own_process]; own && free) {
    const Bytes others = *capacity - *free - *own;
    if (others + *free >= request && is_at_least_percent(others, kForeignPercent, *capacity)) {
      return held_elsewhere(
          with_sizes("capacity {} - free {} - this process {} = {} held by others; request {}",
                     *capacity, *free, *own, others, request));
    }
  }
  return too_few_figures(log);
}

/// TensorFlow sets its limit from what is free when it starts.
std::optional<LogDiagnosis> diagnose_small_pool(const LogEvidence& log, Bytes request) {
  const auto total = log[Quantity::total_at_start];
  const auto free = log[Quantity::free_at_start];
  if (total && free) {
    const Bytes foreign = *total - *free - kLargestContext;
    if (is_at_least_percent(foreign, kForeignPercent, *total) &&
        log.bytes.allocated.value_or(0) + request <= *free + foreign) {
      return held_elsewhere(with_sizes("total {} - free at the start {} = {} already in use",
                                       *total, *free, *total - *free));
    }
  }
  const auto limit = log.bytes.capacity ? log.bytes.capacity : log[Quantity::announced_limit];
  if (!limit || *limit >= kSmallestPool) return std::nullopt;
  return held_elsewhere(with_sizes(
      "the pool's limit is {}, far below any card: the rest was taken or withheld at the start",
      *limit));
}

LogDiagnosis diagnose_pool(const LogEvidence& log, std::optional<Bytes> request) {
  const auto& [requested, limit, allocated, reserved, free] = log.bytes;
  if (limit && allocated && request) {
    const Bytes unused = *limit - *allocated;
    const Bytes never_taken = *limit - reserved.value_or(*limit);
    if (never_taken >= *request && is_at_least_percent(never_taken, kForeignPercent, *limit)) {
      return held_elsewhere(
          with_sizes("pool {} + request {} <= limit {}, yet the card would not let the pool grow",
                     *reserved, *request, *limit));
    }
    if (unused >= *request && is_at_least_percent(unused, kTrappedPercent, *limit)) {
      return fragmented(unused, 0, *request, *limit);
    }
    LogDiagnosis result =
        too_large(unused < *request ? with_sizes("request {} > limit {} - in use {} = {}", *request,
                                                 *limit, *allocated, unused)
                                    : need_against(*allocated, *request, *limit));
    if (unused >= *request) result.trapped_bytes = unused;
    return result;
  }
  if (limit && allocated && !is_at_least_percent(*limit - *allocated, kTrappedPercent, *limit)) {
    return too_large(with_sizes("in use {} of a {} limit", *allocated, *limit));
  }
  const auto room = limit ? limit : log[Quantity::announced_limit];
  if (const auto need = log[Quantity::program_need]; room && need > room) {
    return too_large(with_sizes("the compiled program needs {} > limit {}", *need, *room));
  }
  if (const auto need = log[Quantity::compiler_need]; need && log[Quantity::compiler_budget]) {
    return too_large(with_sizes("after rematerializing, XLA needs {} > its budget of {}", *need,
                                *log[Quantity::compiler_budget]));
  }
  return too_few_figures(log);
}

}  // namespace

std::string format_request(std::uint64_t bytes) {
  for (const auto& [unit, shift] : {std::pair{"EiB", 60}, {"PiB", 50}, {"TiB", 40}}) {
    const double amount = std::ldexp(static_cast<double>(bytes), -shift);
    if (amount >= 1) return fmt::format("{:.2f} {}", amount, unit);
  }
  return format_bytes(static_cast<Bytes>(bytes));
}

LogDiagnosis diagnose_allocation(const LogEvidence& log) {
  const Trouble trouble = log.error.trouble;
  if (trouble == Trouble::size_overflow)
    return absurd_request("the size overflows its integer type");
  if (trouble == Trouble::reservation) return diagnose_reservation(log);
  const bool in_pool = trouble == Trouble::bfc_pool;
  const auto room =
      !log.bytes.capacity && in_pool ? log[Quantity::announced_limit] : log.bytes.capacity;
  if (log.bytes.requested > static_cast<std::uint64_t>(std::max(kLargestCard, room.value_or(0)))) {
    return absurd_request(fmt::format("request {} > {}, the most that any card has",
                                      format_request(*log.bytes.requested),
                                      format_bytes(kLargestCard)));
  }
  std::optional<Bytes> request;
  if (log.bytes.requested) request = static_cast<Bytes>(*log.bytes.requested);

  if (auto small = in_pool ? diagnose_small_pool(log, request.value_or(0)) : std::nullopt) {
    return *small;
  }
  if (request && room && *request > *room) {
    return {LogCause::oversized_request, Situation::request_above_card,
            "One request is larger than all the memory there is, so freeing memory cannot help.",
            with_sizes(in_pool ? "request {} > limit {}" : "request {} > capacity {}", *request,
                       *room)};
  }
  if (in_pool) return diagnose_pool(log, request);
  if (trouble == Trouble::arena_limit && log.bytes.free) {
    return at_set_limit(request ? with_sizes("request {} > {} left under the arena's limit",
                                             *request, *log.bytes.free)
                                : with_sizes("{} left under the arena's limit", *log.bytes.free));
  }
  return request ? diagnose_card(log, *request) : too_few_figures(log);
}

}  // namespace oombench::readers
