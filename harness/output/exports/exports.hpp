#pragma once

#include "harness/output/exports/tables.hpp"

namespace oombench::output {

/// Workloads against cards for each precision, and then a table for each class of cards.
std::string tables_markdown(const Tables& tables);
/// This and the next have the same records: one a class, cell and run length.
std::string tables_csv(const Tables& tables);
std::string tables_json(const Tables& tables);

}  // namespace oombench::output
