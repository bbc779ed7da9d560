#pragma once

#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {

/// Decides what training updates, which ONNX does not record. Graph inputs that turn out to be
/// weights become literals, so `inputs` is left with what the data loader delivers.
void find_weights(Model& model);

enum class Folding : std::uint8_t { none, possible, certain };

/// Whether an exporter has merged a batch norm into this operation.
Folding batch_norm_folding(const Model& model, const Operation& operation);
/// The same for the model as a whole.
Folding batch_norm_folding(const Model& model);

}  // namespace oombench::onnx
