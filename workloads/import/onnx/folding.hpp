#pragma once

#include "workloads/import/onnx/step.hpp"

namespace oombench::onnx {

/// The result of a pointwise operator, if it can be worked out from known elements.
std::optional<Value> folded(const Step& step, DType result_type);

}  // namespace oombench::onnx
