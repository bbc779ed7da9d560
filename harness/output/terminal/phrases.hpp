#pragma once

#include <string>

#include "harness/documents/run.hpp"

// Wording that more than one report uses.

namespace oombench::output {

/// The card, its memory, and whether the figures are simulated or measured.
std::string card_heading(const Provenance& provenance);

/// The user's label, or else the workload with the parameters that differ from their defaults.
std::string workload_label(const CellSettings& cell);

/// The workload label, the precision and the allocator.
std::string cell_label(const CellSettings& cell);
/// The workload label, with only what tells it from the others.
std::string short_label(const CellSettings& cell, const std::vector<CellResult>& others);
/// A line for each of its notes.
std::string notes_text(const CellSettings& cell);

/// "at step 12 (backward), asking for 8.0 MiB in fc".
std::string where_it_failed(const Failure& failure, const std::string& library_message);

/// The cause, and the arithmetic that shows it.
std::string why_it_failed(const Failure& failure);

/// The shortest stored command that reproduces it.
std::string command_to_print(const Failure& failure);

/// The remedies that worked, as indented lines; or that none did.
std::string what_helps(const Remedies& remedies);

/// How hot a card ran and what held it back, in one line. Only a measured one gives speeds.
std::string burn_in_summary(const BurnInReport& report, Source source);

/// "5%", or "5% or 25%" where some of the cells have a headroom of their own.
std::string headrooms_of(const SweepSettings& settings, const std::vector<CellResult>& cells);

/// "with 5% held back", and whatever else was special to the trial that set a limit.
std::string circumstances_of(const Limit& limit, const CellResult& cell);
/// "width=4000,height=3000".
std::string planted_input_of(const Variation& variation);

}  // namespace oombench::output
