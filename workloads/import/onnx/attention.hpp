#pragma once

#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {

/// Replaces each attention that is spelt out as two matrix products around a softmax by one
/// "FusedAttention", of the queries, the transposed keys, the values and any masks.
void fuse_attention(Model& model);

}  // namespace oombench::onnx
