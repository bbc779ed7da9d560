#include "harness/readers/logs/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "harness/base/parse.hpp"
#include "harness/readers/logs/ascii.hpp"

namespace oombench::readers {
namespace {

// Distances in squeezed text.
constexpr std::int64_t kFewWords = 24;
constexpr std::int64_t kOneLine = 160;
constexpr std::int64_t kFewLines = 400;
constexpr std::int64_t kOneTraceback = 8000;

constexpr std::size_t kMostProcessesKept = 64;
constexpr std::uint64_t kCudaErrorMemoryAllocation = 2;

constexpr std::size_t index_of(Quantity figure) { return static_cast<std::size_t>(figure); }
constexpr bool is_in_message(Quantity figure) { return figure < Quantity::pool_limit; }
constexpr bool is_in_pool_report(Quantity figure) {
  return !is_in_message(figure) && figure < Quantity::announced_limit;
}

bool is_failed_allocation(Trouble trouble) {
  return trouble >= Trouble::torch_allocator && trouble <= Trouble::size_overflow;
}

bool lacks_detail(Trouble trouble) {
  return trouble == Trouble::device || trouble == Trouble::somewhere;
}

/// The size of a TensorFlow tensor, from "32,64,250" and text that starts with its type.
std::optional<PrintedNumber> tensor_bytes(std::string_view shape, std::string_view type) {
  constexpr std::array<std::pair<std::string_view, double>, 15> kTypeBytes = {{
      {"float", 4},
      {"half", 2},
      {"bfloat16", 2},
      {"double", 8},
      {"bool", 1},
      {"int8", 1},
      {"uint8", 1},
      {"int16", 2},
      {"uint16", 2},
      {"int32", 4},
      {"uint32", 4},
      {"int64", 8},
      {"uint64", 8},
      {"complex64", 8},
      {"complex128", 16},
  }};
  const auto known = std::find_if(kTypeBytes.begin(), kTypeBytes.end(),
                                  [&](const auto& entry) { return type.starts_with(entry.first); });
  if (known == kTypeBytes.end()) return std::nullopt;
  double bytes = known->second;
  for (std::string extent : split(shape.empty() ? "1" : shape, ',')) {
    std::erase(extent, kBreakMark);
    const auto length = to_number(extent);
    if (!length || !std::all_of(extent.begin(), extent.end(), is_ascii_digit)) return std::nullopt;
    bytes *= *length;
  }
  return PrintedNumber{bytes < 0x1p64 ? static_cast<std::uint64_t>(bytes) : UINT64_MAX, true};
}

/// Whether `exact` is the figure that `rounded` gave to two decimals.
bool is_finer_reading(PrintedNumber exact, PrintedNumber rounded) {
  const auto coarse = static_cast<double>(rounded.value);
  return exact.exact && !rounded.exact &&
         std::abs(static_cast<double>(exact.value) - coarse) <= coarse / 100;
}

std::optional<Bytes> plausible_bytes(const std::optional<PrintedNumber>& number) {
  if (!number || number->value > static_cast<std::uint64_t>(kLargestSize)) return std::nullopt;
  return static_cast<Bytes>(number->value);
}

LogBytes bytes_of(const LogEvidence& log, std::optional<PrintedNumber> request) {
  const auto either = [&](Quantity first, Quantity second) {
    return log[first] ? log[first] : log[second];
  };
  LogBytes bytes{.capacity = log[Quantity::capacity],
                 .allocated = log[Quantity::allocated],
                 .reserved = log[Quantity::reserved],
                 .free = either(Quantity::free, Quantity::last_free)};
  if (request) bytes.requested = request->value;
  if (bytes.allocated && log[Quantity::unallocated]) {
    bytes.reserved = *bytes.allocated + *log[Quantity::unallocated];
  }
  if (log.error.trouble == Trouble::bfc_pool) {
    bytes.capacity = either(Quantity::pool_limit, Quantity::pool_limit_aside);
    bytes.allocated = either(Quantity::pool_in_use, Quantity::pool_in_use_aside);
    bytes.reserved = log[Quantity::pool_size];
  }
  return bytes;
}

}  // namespace

std::vector<ListedProcess> LogEvidence::neighbours() const {
  std::vector<ListedProcess> others = processes;
  std::sort(others.begin(), others.end(),
            [](const auto& a, const auto& b) { return a.bytes > b.bytes; });
  if ((*this)[Quantity::own_process]) return others;
  // In a container, PyTorch lists the job under the host's id for it.
  const auto own = std::find_if(others.rbegin(), others.rend(),
                                [&](const auto& one) { return one.bytes >= bytes.reserved; });
  if (!bytes.reserved) return {};
  if (own != others.rend()) others.erase(std::next(own).base());
  return others;
}

void EvidenceCollector::take(const Sighting& seen) {
  const Phrase& phrase = seen.phrase;
  if (phrase.clue == Clue::error_code &&
      seen.match.numbers.at(0).value != kCudaErrorMemoryAllocation)
    return;
  if (phrase.accelerator != Accelerator::nvidia) {
    recent_.accelerator = {phrase.accelerator, seen.offset};
    if (seen.offset - chosen_.offset <= kOneLine) chosen_.accelerator = phrase.accelerator;
  }
  if (phrase.trouble != Trouble::none) take_error(seen);
  for (std::size_t i = 0; i < phrase.figures.size(); ++i) {
    const Quantity figure = phrase.figures[i];
    if (!is_in_message(figure)) {
      take_other_figure(seen, figure, seen.match.numbers.at(i));
    } else if (phrase.trouble == Trouble::none) {
      take_nearby_figure(seen, figure, seen.match.numbers.at(i));
    }
  }
  take_clue(seen);
  if (phrase.framework || phrase.is_of_another_framework) take_mention(seen);
}

void EvidenceCollector::take_error(const Sighting& seen) {
  const Phrase& phrase = seen.phrase;
  const bool is_warning = phrase.gravity <= Gravity::retried;
  const bool continues = continues_warning(seen);
  if (is_warning || continues) {
    recent_.warning_end = seen.offset + static_cast<std::int64_t>(seen.match.length);
  }
  if (continues) return;

  if (supersedes(seen)) {
    choose(seen);
    if (is_said_in_passing(seen)) pass_over_chosen();
  } else if (chosen_.error.gravity == Gravity::suspect && is_said_in_passing(seen) &&
             seen.offset - chosen_.offset <= kFewLines) {
    pass_over_chosen();
  }
  if (phrase.trouble == chosen_.error.trouble && phrase.gravity == chosen_.error.gravity) {
    take_message_figures(seen);
  } else if (phrase.gravity == Gravity::fatal && chosen_.error.gravity > Gravity::harmless &&
             chosen_.later_error.trouble == Trouble::none &&
             !(is_failed_allocation(phrase.trouble) &&
               is_failed_allocation(chosen_.error.trouble))) {
    chosen_.later_error = {phrase.trouble, phrase.gravity, seen.line};
  }
}

bool EvidenceCollector::is_said_in_passing(const Sighting& seen) const {
  const auto& [line, offset] = recent_.line_that_goes_on;
  return line == seen.line && seen.offset - offset <= kOneLine;
}

// A message with figures is worth explaining even if the job went on, so it stays.
void EvidenceCollector::pass_over_chosen() {
  if (!lacks_detail(chosen_.error.trouble)) return;
  chosen_.error = {Trouble::survived_shortage, Gravity::harmless, chosen_.error.line};
  if (superseded_.error.gravity > Gravity::harmless && superseded_.error.line != chosen_.error.line)
    chosen_ = superseded_;
}

// A warning may quote the error that it recovered from.
bool EvidenceCollector::continues_warning(const Sighting& seen) const {
  if (!recent_.warning_end || seen.offset - *recent_.warning_end > kFewWords) return false;
  const Phrase& phrase = seen.phrase;
  const bool is_status = phrase.trouble == Trouble::bfc_pool && phrase.gravity == Gravity::suspect;
  return is_status || (lacks_detail(phrase.trouble) && !phrase.framework);
}

bool EvidenceCollector::supersedes(const Sighting& seen) const {
  const Phrase& phrase = seen.phrase;
  const std::int64_t distance = seen.offset - chosen_.offset;
  const Trouble first = chosen_.error.trouble;
  const bool is_same_warning = first == Trouble::survived_shortage &&
                               lacks_detail(phrase.trouble) && is_said_in_passing(seen) &&
                               distance <= kFewLines;
  if (is_same_warning) return false;
  if (phrase.gravity != chosen_.error.gravity) return phrase.gravity > chosen_.error.gravity;
  if (first == Trouble::unknown_error) return distance <= kFewWords * 2 && phrase.trouble != first;
  // One failure is often announced briefly, and then again in full.
  if (!lacks_detail(first) || chosen_.figures[index_of(Quantity::requested)] ||
      chosen_.later_error.trouble != Trouble::none || distance > kOneTraceback) {
    return false;
  }
  if (first == Trouble::somewhere && phrase.trouble == Trouble::host_memory) {
    return distance <= kFewLines;
  }
  return is_failed_allocation(phrase.trouble) && phrase.trouble != Trouble::library &&
         phrase.trouble != Trouble::somewhere && phrase.trouble != first;
}

void EvidenceCollector::choose(const Sighting& seen) {
  const auto within = [&](std::int64_t offset, std::int64_t distance) {
    return seen.offset - offset <= distance;
  };
  superseded_ = std::move(chosen_);
  chosen_ = {.error = {seen.phrase.trouble, seen.phrase.gravity, seen.line},
             .phrase = &seen.phrase,
             .offset = seen.offset,
             .figures = recent_.figures,
             .distances = recent_.mentions};
  for (auto& distances : chosen_.distances) {
    for (auto& distance : distances) {
      if (distance) distance = seen.offset - *distance;
    }
  }
  if (!within(recent_.last_free_offset, kFewLines)) {
    chosen_.figures[index_of(Quantity::last_free)].reset();
  }
  if (within(recent_.activity.offset, kOneTraceback)) chosen_.activity = recent_.activity.value;
  if (within(recent_.allocator.offset, kFewWords)) chosen_.allocator = recent_.allocator.value;
  if (within(recent_.accelerator.offset, kFewLines))
    chosen_.accelerator = recent_.accelerator.value;
  if (recent_.request && within(recent_.request->offset, kOneLine))
    chosen_.nearby_figures[index_of(Quantity::requested)] = recent_.request->value;
  chosen_.is_pinning = recent_.pinning_offset && within(*recent_.pinning_offset, kOneLine);
  chosen_.is_in_gpu_library =
      recent_.gpu_library_offset && within(*recent_.gpu_library_offset, kFewLines);
}

void EvidenceCollector::take_message_figures(const Sighting& seen) {
  const std::vector<Quantity>& figures = seen.phrase.figures;
  const std::vector<PrintedNumber>& numbers = seen.match.numbers;
  if (seen.phrase.clue == Clue::tensor_shape) {
    if (const auto bytes = tensor_bytes(seen.match.texts.at(0), seen.match.texts.at(1))) {
      take_message_figure(Quantity::requested, *bytes);
    }
  } else if (!figures.empty() && figures.front() == Quantity::listed_process_id) {
    // The list comes before the allocated bytes; any after them belongs to another message.
    const auto bytes = plausible_bytes(numbers.at(1));
    if (bytes && !chosen_.complete && !chosen_.figures[index_of(Quantity::allocated)] &&
        chosen_.processes.size() < kMostProcessesKept) {
      chosen_.processes.push_back({numbers.at(0).value, *bytes});
    }
  } else {
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (is_in_message(figures[i])) take_message_figure(figures[i], numbers.at(i));
    }
  }
}

void EvidenceCollector::take_message_figure(Quantity figure, PrintedNumber number) {
  if (chosen_.complete) return;
  std::optional<PrintedNumber>& kept = chosen_.figures[index_of(figure)];
  if (!kept || is_finer_reading(number, *kept)) {
    kept = number;
  } else if (kept->value != number.value) {
    chosen_.complete = true;
  }
}

void EvidenceCollector::take_nearby_figure(const Sighting& seen, Quantity figure,
                                           PrintedNumber number) {
  if (seen.cut_off && number.exact) return;
  if (figure == Quantity::requested) recent_.request = {number, seen.offset};
  std::optional<PrintedNumber>& kept = chosen_.nearby_figures[index_of(figure)];
  if (!kept && seen.offset - chosen_.offset <= kOneLine) kept = number;
}

void EvidenceCollector::take_other_figure(const Sighting& seen, Quantity figure,
                                          PrintedNumber number) {
  if (!is_in_pool_report(figure)) {
    recent_.figures[index_of(figure)] = number;
    if (figure == Quantity::last_free) recent_.last_free_offset = seen.offset;
    return;
  }
  // With no unit after it, the last number of a paste may have lost digits.
  if (seen.cut_off && number.exact) return;
  const auto keep_first = [&](Quantity which, PrintedNumber value) {
    if (!pool_report_[index_of(which)]) pool_report_[index_of(which)] = value;
  };
  // "Limit:" and "in use:" are common words. They count under the heading, or side by side.
  if (figure == Quantity::pool_limit) {
    recent_.limit = {number, seen.offset};
    if (!recent_.heading_offset || seen.offset - *recent_.heading_offset > kFewWords * 4) return;
  } else if (figure == Quantity::pool_in_use) {
    if (!recent_.limit || seen.offset - recent_.limit->offset > kFewWords * 4) return;
    keep_first(Quantity::pool_limit, recent_.limit->value);
  }
  keep_first(figure, number);
}

void EvidenceCollector::take_clue(const Sighting& seen) {
  const Clue clue = seen.phrase.clue;
  const bool is_on_its_line =
      seen.line == chosen_.error.line && seen.offset - chosen_.offset <= kOneLine;
  switch (clue) {
    case Clue::none:
    case Clue::error_code:
    case Clue::tensor_shape: break;
    case Clue::gpu_library: recent_.gpu_library_offset = seen.offset; break;
    case Clue::pinning:
      recent_.pinning_offset = seen.offset;
      chosen_.is_pinning = chosen_.is_pinning || is_on_its_line;
      break;
    case Clue::speaks_of_memory:
      if (is_on_its_line && chosen_.error.trouble == Trouble::program_error)
        chosen_.error = {Trouble::somewhere, Gravity::suspect, seen.line};
      break;
    case Clue::goes_on:
      recent_.line_that_goes_on = {seen.line, seen.offset};
      if (is_on_its_line) pass_over_chosen();
      break;
    case Clue::assigning_boxes:
      if (is_on_its_line) chosen_.activity = clue;
      break;
    case Clue::report_heading: recent_.heading_offset = seen.offset; break;
    case Clue::host_allocator:
    case Clue::gpu_allocator:
      recent_.allocator = {clue, seen.offset};
      if (chosen_.allocator == Clue::none) chosen_.allocator = clue;
      break;
    case Clue::validating:
      // Caffe and old PyTorch print their stacks after the error.
      if (seen.offset - chosen_.offset <= kOneTraceback / 4 && !chosen_.complete) {
        chosen_.activity = clue;
      }
      [[fallthrough]];
    case Clue::training:
    case Clue::resizing:
    case Clue::first_layer: recent_.activity = {clue, seen.offset}; break;
  }
}

void EvidenceCollector::take_mention(const Sighting& seen) {
  const std::size_t rank = seen.phrase.only_hints ? 1 : 0;
  const auto& named = seen.phrase.framework;
  const std::size_t which = named ? static_cast<std::size_t>(*named) : kAnotherFramework;
  recent_.mentions[rank].at(which) = seen.offset;
  std::optional<std::int64_t>& distance = chosen_.distances[rank].at(which);
  distance = std::min(distance.value_or(INT64_MAX), seen.offset - chosen_.offset);
}

// A job may load several frameworks; the one that failed is the one named nearest to the error.
std::optional<LogFramework> EvidenceCollector::framework() const {
  if (chosen_.phrase != nullptr && chosen_.phrase->framework && !chosen_.phrase->only_hints) {
    return chosen_.phrase->framework;
  }
  if (chosen_.phrase != nullptr && chosen_.phrase->is_of_another_framework) return std::nullopt;
  for (const auto& distances : chosen_.distances) {
    std::optional<LogFramework> nearest;
    std::int64_t least = INT64_MAX;
    for (std::size_t i = 0; i < distances.size(); ++i) {
      std::optional<LogFramework> named;
      if (i != kAnotherFramework) named = static_cast<LogFramework>(i);
      const bool possible = chosen_.error.trouble != Trouble::bfc_pool ||
                            named == LogFramework::tensorflow || named == LogFramework::jax;
      if (possible && distances[i] && *distances[i] < least) {
        nearest = named;
        least = *distances[i];
      }
    }
    if (least != INT64_MAX) return nearest;
  }
  return std::nullopt;
}

LogEvidence EvidenceCollector::evidence() const {
  LogEvidence log{.error = chosen_.error,
                  .later_error = chosen_.later_error,
                  .framework = framework(),
                  .accelerator = chosen_.accelerator,
                  .activity = chosen_.activity,
                  .processes = chosen_.processes};
  Trouble& trouble = log.error.trouble;
  if (trouble == Trouble::host_memory && log.error.gravity == Gravity::suspect &&
      chosen_.is_in_gpu_library)
    trouble = Trouble::somewhere;
  Figures figures = chosen_.figures;
  if (lacks_detail(trouble) || trouble == Trouble::survived_shortage) {
    for (std::size_t i = 0; i < kQuantityCount; ++i) {
      if (!figures[i]) figures[i] = chosen_.nearby_figures[i];
    }
  }
  const bool in_pool = trouble == Trouble::bfc_pool;
  for (std::size_t i = 0; i < kQuantityCount; ++i) {
    const bool from_report = in_pool && is_in_pool_report(static_cast<Quantity>(i));
    log.figures[i] = plausible_bytes(from_report ? pool_report_[i] : figures[i]);
  }
  log.bytes = bytes_of(log, figures[index_of(Quantity::requested)]);
  if (in_pool && chosen_.allocator == Clue::host_allocator) trouble = Trouble::host_memory;
  if (lacks_detail(trouble) && chosen_.is_pinning) trouble = Trouble::pinned_memory;
  return log;
}

}  // namespace oombench::readers
