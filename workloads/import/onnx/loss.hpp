#pragma once

#include "workloads/import/onnx/step.hpp"

namespace oombench::onnx {

/// The sum of a loss on each output that depends on a weight. Throws if none does.
Tensor loss_of(Translation& translation, const Tensors& outputs);

}  // namespace oombench::onnx
