#include "harness/readers/logs/diagnosis.hpp"

#include <fmt/core.h>

#include "harness/readers/logs/memory_rules.hpp"

namespace oombench::readers {
namespace {

LogDiagnosis not_gpu_memory(std::string_view what, std::string arithmetic) {
  return {.cause = LogCause::not_gpu_oom,
          .verdict = fmt::format("Not GPU memory: {}.", what),
          .arithmetic = std::move(arithmetic)};
}

LogDiagnosis cannot_tell(std::string_view what, std::string arithmetic, std::string missing) {
  return {.verdict = fmt::format("Can't tell: {}.", what),
          .arithmetic = std::move(arithmetic),
          .missing = std::move(missing)};
}

std::string host_arithmetic(const LogBytes& bytes) {
  std::string text =
      bytes.requested ? "request " + format_request(*bytes.requested) : "the request";
  text += " was for host RAM";
  if (!bytes.allocated || !bytes.capacity) return text;
  return text + fmt::format(", with {} in use of a {} limit", format_bytes(*bytes.allocated),
                            format_bytes(*bytes.capacity));
}

/// Progress lines can tell what one message cannot: how the card came to be full.
LogDiagnosis with_trend(LogDiagnosis diagnosis, const LogEvidence& log) {
  const bool is_open =
      diagnosis.situation == Situation::full || diagnosis.situation == Situation::unknown_holder;
  const std::string figures = fmt::format("from {} to {}; {}", format_bytes(log.trend.from),
                                          format_bytes(log.trend.to), diagnosis.arithmetic);
  if (is_open && log.trend.shape == MemoryTrend::Shape::steady_growth) {
    return {LogCause::leak, Situation::leaking,
            "Most likely a leak: memory grew steadily until it ran out.",
            "the log's figures rise " + figures};
  }
  if (is_open && log.trend.shape == MemoryTrend::Shape::late_jump &&
      log.activity != Clue::validating) {
    return {LogCause::input_spike, Situation::spiked,
            "Most likely a spike from a rare large input: memory was level, and then jumped.",
            "the log's figures jump " + figures};
  }
  return diagnosis;
}

}  // namespace

std::string describe_trouble(Trouble trouble) {
  switch (trouble) {
    case Trouble::library_failure: return "a failure inside a CUDA library";
    case Trouble::unknown_error: return "a CUDA error that oombench does not know";
    case Trouble::host_memory: return "a shortage of host RAM";
    case Trouble::pinned_memory: return "a refusal to pin more of the host's RAM";
    case Trouble::shared_memory: return "a shortage of the host's shared memory (/dev/shm)";
    case Trouble::bad_access: return "an illegal access or a failed assertion in a kernel";
    case Trouble::wrong_architecture: return "a build with no code for this card's architecture";
    case Trouble::bad_argument: return "a call whose shapes or arguments were refused";
    case Trouble::driver: return "a missing or mismatched device, driver or library";
    case Trouble::hardware: return "a hardware fault or a watchdog timeout";
    case Trouble::program_error: return "an error in the program or its input";
    default: return "a failed allocation";
  }
}

LogDiagnosis diagnose_log(const LogEvidence& log) {
  const Trouble trouble = log.error.trouble;
  switch (trouble) {
    case Trouble::none:
      return cannot_tell("the log has no error that oombench knows",
                         "no message about memory, CUDA or its libraries",
                         "the error itself, which programs write to standard error.");
    case Trouble::torch_allocator:
    case Trouble::bfc_pool:
    case Trouble::arena:
    case Trouble::arena_limit:
    case Trouble::reservation:
    case Trouble::device:
    case Trouble::somewhere:
    case Trouble::library:
    case Trouble::size_overflow: return with_trend(diagnose_allocation(log), log);
    case Trouble::library_failure:
    case Trouble::unknown_error:
      return cannot_tell(describe_trouble(trouble) + ", which may or may not come from a full card",
                         "the message has no sizes, and no out-of-memory error comes before it",
                         "how much of the card was free when it failed.");
    case Trouble::retried_allocation:
      return cannot_tell(
          "the card refused a request, but the framework goes on with less after that",
          log.bytes.requested ? fmt::format("request {} was refused, and no fatal error follows",
                                            format_request(*log.bytes.requested))
                              : "no fatal error follows",
          "the error that ended the job, if one did.");
    case Trouble::harmless_warning:
      return {.cause = LogCause::not_gpu_oom,
              .verdict = "Not a failure: the log has only warnings, after which the job goes on.",
              .arithmetic = "no allocation that the job depends on failed"};
    case Trouble::survived_shortage:
      return {.cause = LogCause::not_gpu_oom,
              .verdict = "Not a failure: memory ran short, and the program says that it went on.",
              .arithmetic = log.bytes.requested
                                ? fmt::format("request {} was refused, and no fatal error follows",
                                              format_request(*log.bytes.requested))
                                : "no fatal error follows"};
    case Trouble::pinned_memory:
      return not_gpu_memory("most likely " + describe_trouble(trouble),
                            "the call that failed pins host memory");
    case Trouble::host_memory:
      if (log.error.gravity == Gravity::suspect) {
        return not_gpu_memory("most likely " + describe_trouble(trouble),
                              "the log has no out-of-memory error from the card");
      }
      return not_gpu_memory(describe_trouble(trouble), host_arithmetic(log.bytes));
    case Trouble::shared_memory:
    case Trouble::bad_access:
    case Trouble::wrong_architecture:
    case Trouble::bad_argument:
    case Trouble::driver:
    case Trouble::hardware:
    case Trouble::program_error: break;
  }
  return not_gpu_memory(describe_trouble(trouble), "no out-of-memory error comes before it");
}

}  // namespace oombench::readers
