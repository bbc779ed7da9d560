#pragma once

#include <string_view>

#include "workloads/import/onnx/format.pb.h"

namespace oombench::onnx {

/// Parses a file without copying its weights: long tensor data is left out. Throws InvalidNetwork
/// if the file is damaged, or would take far more memory than any real graph does.
format::Model parse_without_weights(std::string_view bytes);

}  // namespace oombench::onnx
