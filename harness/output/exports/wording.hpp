#pragma once

#include "harness/output/exports/tables.hpp"

// What pages and exports both say. All of it is plain text, still to be escaped.

namespace oombench::output {

inline constexpr std::string_view kSafeBatchMeaning =
    "A safe batch survived that many steps on every seed tried, with the headroom held back. It is "
    "per GPU, and for Darknet it is batch / subdivisions. The max batch only gets through 3 steps: "
    "it starts, but may die later. \"Limited by\" is what costs the most batch size, or capacity "
    "if nothing costs over 5%. It is simulated even for a measured card. The batch without it is "
    "simulated on fewer runs, so sweep with that change before you use it. The PyTorch check is a "
    "short run of that batch in real PyTorch. On the virtual card, which stands in for a GPU, it "
    "is still simulated.";

/// What the word "simulated" or "measured" stands for.
std::string source_meaning(Source source);

/// The model, and the modes that are on.
std::string class_title(const CardClass& card);
/// The workload, with whatever sets it apart from its defaults.
std::string row_title(const Row& row);
std::string optimizer_of(const CellSettings& cell);
std::string date_of(const std::string& moment);

/// The batch, or the word that stands in its place. A null figure was not run.
std::string batch_wording(const Figure* figure);
/// Nothing unless the figure is safe, and a run confirmed that very batch and length.
std::optional<double> risk_bound_of(const Figure& figure);
std::string evidence_wording(const Figure& figure);
/// The limiting factor, with what it costs.
std::string limit_wording(const Figure& figure);
/// What real PyTorch made of the figure's batch, or null if it never ran it.
const Verification* pytorch_check_of(const Figure& figure);
std::string pytorch_check_wording(const Figure& figure);
/// The trial that rules out the next batch up, or null.
const Limit* limit_of(const Figure& figure);
/// Why a figure should be read with care, in sentences.
Names cautions_of(const Figure& figure);
/// Those of all its figures, each once.
Names cautions_of(const Row& row);

}  // namespace oombench::output
