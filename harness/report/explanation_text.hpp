#pragma once

#include <string>

#include "harness/documents/explanation.hpp"

namespace oombench {

/// The verdict, its arithmetic, what to do, and where in the log it was read.
std::string to_terminal_text(const ExplainDocument& document);

}  // namespace oombench
