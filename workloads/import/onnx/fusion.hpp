#pragma once

#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {

/// Puts back together what exporters take apart: SiLU, GELU, layer norm and the like are one
/// operator in PyTorch, which keeps none of the tensors in between.
void fuse(Model& model);

}  // namespace oombench::onnx
