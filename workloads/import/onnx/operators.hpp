#pragma once

#include <string_view>
#include <utility>
#include <vector>

// Each ONNX operator is translated into nodes that make, keep and free the tensors that PyTorch
// does. They need not compute the same values.

namespace oombench::onnx {

class Step;

using Translator = void (*)(const Step&);
using Translators = std::vector<std::pair<std::string_view, Translator>>;

Translators view_operators();
Translators piece_operators();
Translators source_operators();
Translators pointwise_operators();
Translators window_operators();
Translators sum_operators();

/// Null for an operator that is not supported.
Translator translator_of(std::string_view type);

}  // namespace oombench::onnx
