#include <fmt/core.h>

#include "harness/output/terminal/memory_text.hpp"
#include "harness/output/terminal/phrases.hpp"
#include "harness/output/terminal/terminal.hpp"
#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {
namespace {

TextTable peaks(Bytes requested, Bytes allocated, Bytes reserved) {
  TextTable lines("lrl", "  ");
  lines.add_row(
      {"Peak requested", format_bytes(requested), "what tensors and workspace asked for"});
  lines.add_row({"Peak allocated", format_bytes(allocated), "with the allocator's rounding"});
  lines.add_row({"Peak reserved", format_bytes(reserved), "taken from the card"});
  return lines;
}

std::string growth_text(const Growth& growth) {
  const std::string rate =
      fmt::format("But memory grows by {} a step", format_bytes(growth.bytes_per_step));
  if (!growth.dies_at_step) return rate + ", until the epoch ends in time.";
  return fmt::format("{}: it would die {} step {}.", rate, growth.extrapolated ? "by about" : "at",
                     with_commas(*growth.dies_at_step));
}

std::string min_capacity_text(const TrialDocument& document) {
  if (!document.min_capacity) return "";
  const MinCapacity& least = *document.min_capacity;
  if (!least.usable_bytes) return "No amount of memory is enough.\n";
  return fmt::format(
      "For this seed and length it needs {} of usable memory (--capacity {}MiB), beside the CUDA "
      "context.\nSimulated cards that it passes on: {}.\n\n",
      format_bytes(*least.usable_bytes), *least.usable_bytes / kMiB,
      least.cards.empty() ? "none" : join(least.cards, ", "));
}

/// Under --min-capacity, the memory that it ran in is the answer, and not the card's.
std::string heading(const TrialDocument& document) {
  if (!document.min_capacity || !document.min_capacity->usable_bytes) return card_heading(document);
  return fmt::format(
      "The least memory, with the convolution engines of the {}: SIMULATED, not measured.",
      printable(document.card.model));
}

std::string verdict(const TrialDocument& document) {
  if (const auto& failure = document.failure) {
    return fmt::format(
        "{} {}\n  {}\n  $ {}\n{}",
        document.outcome == Outcome::spill ? "SPILLED to host memory" : "OUT OF MEMORY",
        where_it_failed(*failure, document.message), why_it_failed(*failure),
        command_to_print(*failure), document.remedies ? what_helps(*document.remedies) : "");
  }
  if (document.outcome == Outcome::invalid)
    return "INVALID NETWORK, at any batch: " + printable(document.message) + "\n";
  if (document.outcome != Outcome::ok) {
    return fmt::format("Not settled ({}) after {} steps: {}\n", name_of(document.outcome),
                       with_commas(document.steps_completed), printable(document.message));
  }
  std::string outlook = document.any_length
                            ? "Memory repeats, so it would survive any number."
                            : "One seed proves little: 'oombench run' finds a safe batch.";
  if (document.growth) outlook = growth_text(*document.growth);
  return fmt::format("Survived {} steps. {}\n", with_commas(document.steps_completed), outlook);
}

}  // namespace

std::string to_terminal_text(const TrialDocument& document) {
  std::string text = fmt::format(
      "{}\n{}, {}, {}: batch {}, seed {}, {}% held back\n\n{}", heading(document),
      workload_label(document), document.command.empty() ? document.precision : "its own precision",
      printable(document.allocator), document.batch, document.seed, document.headroom_percent,
      min_capacity_text(document) + verdict(document) + notes_text(document));
  if (document.burn_in)
    text += "Burn-in: " + burn_in_summary(*document.burn_in, document.source) + ".\n";
  if (document.events == 0) return text;
  TextTable figures = peaks(document.peak_requested_bytes, document.peak_allocated_bytes,
                            document.peak_reserved_bytes);
  // Only the simulation counts these for a script, so they do not stand among a card's figures.
  if (document.command.empty() || document.source != Source::measured) {
    figures.add_row({"Events", with_commas(document.events), "allocations and frees"});
    figures.add_row({"Fallbacks", with_commas(document.workspace_fallbacks),
                     "convolutions that did not get their first choice of workspace"});
  }
  if (document.steps_computed > 0)
    figures.add_row({document.command.empty() ? "Steps computed" : "Steps executed",
                     with_commas(document.steps_computed),
                     document.command.empty() ? "the others only allocated"
                                              : "the others are simulated from those"});
  if (const auto speed = document.timing.samples_per_second;
      speed && document.source == Source::measured) {
    figures.add_row({"Samples a second", fmt::format("{:.1f}", *speed),
                     "with oombench's kernels, not your framework's"});
  }
  text += "\n" + figures.str();
  if (const auto& history = document.history)
    text += timeline_text(history->timeline) + block_map_text(history->block_map);
  return text;
}

std::string to_terminal_text(const ReplayDocument& document) {
  const bool ran_out = document.snapshot && document.snapshot->recorded.ends_in_oom;
  const std::string outcome =
      document.oom_event
          ? fmt::format("OUT OF MEMORY at event {} of {} (counting from 0), asking for {}.",
                        with_commas(*document.oom_event), with_commas(document.events),
                        format_bytes(document.oom_request_bytes.value_or(0)))
      : ran_out
          ? fmt::format("With this much memory, it gets through the {} events up to its failure.",
                        with_commas(document.events))
          : fmt::format("All {} events fit.", with_commas(document.events));
  TextTable figures = peaks(document.peak_requested_bytes, document.peak_allocated_bytes,
                            document.peak_reserved_bytes);
  figures.add_row({"Device mallocs", with_commas(document.device_mallocs)});
  figures.add_row({"Device frees", with_commas(document.device_frees)});
  figures.add_row({"Address hash", document.address_hash});
  return fmt::format("{}\nAllocator: {}\n\n{}\n\n{}", card_heading(document),
                     printable(document.allocator), outcome, figures.str());
}

}  // namespace oombench::output
