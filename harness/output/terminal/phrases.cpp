#include "harness/output/terminal/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {

std::string card_heading(const Provenance& provenance) {
  const CardInfo& card = provenance.card;
  std::string source = "MEASURED on the card";
  if (provenance.source == Source::simulated) {
    source = card.test_double ? "SIMULATED by a test double of CUDA" : "SIMULATED, not measured";
  }
  const char* basis = "";
  if (card.capped) {
    basis = " (capped, so not the card's own figure)";
  } else if (std::count(card.estimates.begin(), card.estimates.end(), "context_bytes") != 0) {
    basis = " (an estimate)";
  }
  return fmt::format("{}: {}. {} usable{}.", printable(card.model), source,
                     format_bytes(card.usable_bytes), basis);
}

std::string workload_label(const CellSettings& cell) {
  if (!cell.label.empty()) return printable(cell.label);
  std::string label = cell.workload;
  for (const std::string& key : cell.changed_parameters) {
    label += fmt::format(" {}={}", key, to_text(cell.parameters.at(key)));
  }
  if (cell.leak_bytes > 0) label += " leaking " + format_bytes(cell.leak_bytes);
  if (cell.co_tenant_bytes > 0) label += " beside " + format_bytes(cell.co_tenant_bytes);
  return printable(label);
}

std::string notes_text(const CellSettings& cell) {
  std::string text;
  const std::string subject = cell.command.empty() ? printable(cell.workload) : "the script";
  for (const std::string& note : cell.notes)
    text += fmt::format("NOTE on {}: {}\n", subject, printable(note));
  return text;
}

std::string cell_label(const CellSettings& cell) {
  if (!cell.command.empty()) return workload_label(cell) + ", " + printable(cell.allocator);
  return fmt::format("{}, {}, {}", workload_label(cell), printable(cell.precision),
                     printable(cell.allocator));
}

std::string short_label(const CellSettings& cell, const std::vector<CellResult>& others) {
  std::string label = workload_label(cell);
  for (const auto setting : {&CellSettings::precision, &CellSettings::allocator}) {
    const auto differs = [&](const CellSettings& other) {
      return other.workload == cell.workload && other.*setting != cell.*setting;
    };
    const bool is_unusual =
        setting == &CellSettings::precision && cell.precision != name_of(Precision::fp32);
    if (is_unusual || std::any_of(others.begin(), others.end(), differs))
      label += ", " + printable(cell.*setting);
  }
  return label;
}

std::string command_to_print(const Failure& failure) {
  // A control character stands only between single quotes, which are left for Bash's $'...'.
  std::string command;
  for (const char c :
       failure.short_reproduce.empty() ? failure.reproduce : failure.short_reproduce) {
    const std::string shown = printable({&c, 1});
    command += shown.size() == 1 ? shown : "'$'" + shown + "''";
  }
  return command;
}

std::string where_it_failed(const Failure& failure, const std::string& library_message) {
  const std::string when =
      failure.phase == Phase::load
          ? "while loading"
          : fmt::format("at step {} ({})", with_commas(failure.step), name_of(failure.phase));
  // Darknet's layers have only numbers.
  const bool is_number = failure.layer.find_first_not_of("0123456789") == std::string::npos;
  const std::string layer = (is_number ? "layer " : "") + printable(failure.layer);
  if (failure.request_bytes == 0)
    return fmt::format("{}, inside a library, in {}\n  {}", when, layer,
                       printable(library_message));
  return fmt::format("{}, asking for {} in {}", when, format_bytes(failure.request_bytes), layer);
}

std::string why_it_failed(const Failure& failure) {
  const std::string need = format_bytes(failure.need_bytes.value_or(0));
  const std::string room = format_bytes(failure.room_bytes.value_or(0));
  const std::string blamed = format_bytes(failure.cause_bytes.value_or(0));
  std::string reason;
  switch (failure.cause) {
    case Cause::undetermined: reason = "simulation does not reproduce this failure"; break;
    case Cause::other_process:
      reason = fmt::format(
          "another process holds {}, leaving {} for a step that needs {}; alone, it passes", blamed,
          room, need);
      break;
    case Cause::outside_pool:
      reason =
          fmt::format("cudaMalloc could not get {}, while the pool sat on {} that it was not using",
                      format_bytes(failure.request_bytes), blamed);
      break;
    case Cause::validation:
      reason = fmt::format(
          "training alone needs {}; with validation the step needs {} of {}{}",
          format_bytes(failure.need_bytes.value_or(0) - failure.cause_bytes.value_or(0)), need,
          room, failure.need_bytes <= failure.room_bytes ? ", and the pool is left in pieces" : "");
      break;
    case Cause::leak:
      reason = fmt::format(
          "{} has piled up between steps, so this one needs {} of {}; without that, it passes",
          blamed, need, room);
      break;
    case Cause::fragmentation:
      reason = fmt::format(
          "the step needs only {} of {}, but the rest lies in pieces too small; "
          "alone on a fresh allocator it {}",
          need, room, failure.passes_when_fresh == true ? "passes" : "fails too");
      break;
    case Cause::workspace:
      reason = fmt::format(
          "the tensors fit in {}, but with convolution workspace the step needs {}", room, need);
      break;
    case Cause::input_spike:
      reason = fmt::format("this input needs {} of {}; a median one needs {}", need, room,
                           format_bytes(failure.median_need_bytes.value_or(0)));
      break;
    case Cause::capacity: reason = fmt::format("it needs {}, and there is {}", need, room); break;
  }
  return name_of(failure.cause) + ": " + reason;
}

std::string planted_input_of(const Variation& variation) {
  return printable(variation.planted.substr(variation.planted.find(':') + 1));
}

std::string headrooms_of(const SweepSettings& settings, const std::vector<CellResult>& cells) {
  std::set<double> percents;
  for (const CellResult& cell : cells) percents.insert(headroom_of(settings, cell));
  if (cells.empty()) percents.insert(settings.headroom_percent);
  return fmt::format("{}%", fmt::join(percents, "% or "));
}

std::string circumstances_of(const Limit& limit, const CellResult& cell) {
  std::string text = limit.headroom_percent > 0
                         ? fmt::format("with {}% held back", limit.headroom_percent)
                         : "on the whole card";
  const Variation variation = limit.variation.value_or(Variation{});
  if (!variation.planted.empty()) text += ", on the input " + planted_input_of(variation);
  if (!variation.addresses.empty())
    text += ", with " + printable(variation.addresses) + " addresses";
  if (!variation.lasting_blocks.empty())
    text += ", with cuBLAS's workspaces placed " + printable(variation.lasting_blocks);
  if (variation.workspace_draw > 0) text += ", with other convolution engines";
  return cell.is_measured_except_for(limit) ? text + " (simulated)" : text;
}

std::string what_helps(const Remedies& remedies) {
  std::string text =
      remedies.smaller_batch_helps
          ? ""
          : "  No smaller batch can help: with all else as it is, batch 1 fails too.\n";
  TextTable cures("ll", "    ");
  const Remedy* worked = nullptr;
  for (const Remedy& remedy : remedies.tried) {
    if (!remedy.worked) continue;
    worked = &remedy;
    cures.add_row({name_of(remedy.kind), remedy.advice});
  }
  if (worked == nullptr)
    return text +
           (remedies.tried.empty() ? "" : "  None of the remedies that were tried cures it.\n");
  return text +
         (worked->safe_for_steps == 0
              ? fmt::format("  Each of these survived {} simulated steps on this seed:\n",
                            with_commas(worked->steps))
              : fmt::format("  Each of these passed a safe batch's tests for {} simulated steps:\n",
                            with_commas(worked->safe_for_steps))) +
         cures.str();
}

std::string burn_in_summary(const BurnInReport& report, Source source) {
  const auto& heat = report.peak_temperature_celsius;
  Names parts = {heat ? fmt::format("up to {} C", *heat) : "temperature unknown", "power unknown"};
  if (report.mean_power_watts && report.peak_power_watts) {
    parts.back() = fmt::format("{:.0f} W on average and {:.0f} W at most", *report.mean_power_watts,
                               *report.peak_power_watts);
    if (report.power_limit_watts)
      parts.back() += fmt::format(", of {:.0f} W allowed", *report.power_limit_watts);
  }

  Names reasons;
  for (const auto& [reason, percent] :
       report.throttled_percent.value_or(std::map<std::string, double>{}))
    reasons.push_back(fmt::format("{} in {:.3g}% of readings", reason, percent));
  parts.push_back(reasons.empty() ? "not throttled" : "throttled by " + join(reasons, ", "));
  if (!report.throttled_percent) parts.back() = "throttling unknown";

  parts.emplace_back("remapped rows unknown");
  if (const auto& rows = report.remapped_rows) {
    parts.back() = fmt::format("remapped rows: {}{}",
                               rows->for_corrected_errors + rows->for_uncorrected_errors,
                               rows->pending ? ", with one waiting for a reset" : "");
  }

  Names products;
  for (const auto& [format, teraflops] : report.product_teraflops) {
    products.push_back(
        format + (source == Source::measured ? fmt::format(" at {:.1f} TFLOP/s", teraflops) : ""));
  }
  parts.push_back(products.empty() ? "no memory was left for matrix products"
                                   : "matrix products in " + join(products, ", "));
  return join(parts, "; ");
}

}  // namespace oombench::output
