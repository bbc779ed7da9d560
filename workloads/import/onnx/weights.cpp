#include "workloads/import/onnx/weights.hpp"

#include <algorithm>
#include <set>

namespace oombench::onnx {
namespace {

using TypeSet = std::set<std::string_view>;

/// Marks the later inputs of `readers`, and the first input of whatever `passes` a marked value on.
template <class Passes>
std::vector<bool> feeding(const Model& model, const TypeSet& readers, const Passes& passes) {
  std::vector<bool> marked(model.value_names.size());
  for (auto node = model.operations.rbegin(); node != model.operations.rend(); ++node) {
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->inputs[i] == kAbsent) continue;
      if ((i > 0 && readers.contains(node->type)) || (marked[node->outputs[0]] && passes(*node, i)))
        marked[node->inputs[i]] = true;
    }
  }
  return marked;
}

std::vector<bool> used_as_weights(const Model& model) {
  const TypeSet layers = {"Conv",
                          "ConvTranspose",
                          "Gemm",
                          "MatMul",
                          "PRelu",
                          "BatchNormalization",
                          "GroupNormalization",
                          "InstanceNormalization",
                          "LayerNormalization"};
  const TypeSet views = {"Identity", "Transpose", "Reshape", "Unsqueeze"};
  return feeding(model, layers, [&](const Operation& node, std::size_t i) {
    return i == 0 && views.contains(node.type);
  });
}

std::vector<bool> used_as_settings(const Model& model) {
  return feeding(model, {"Resize", "Upsample", "Clip", "Dropout", "Pad"},
                 [](const Operation& node, std::size_t i) {
                   return node.type != "Shape" && node.type != "Size" &&
                          (node.type != "CastLike" || i == 0);
                 });
}

bool is_batch_of_data(const GraphInput& input, const GraphInput& first, bool used_as_weight) {
  const auto is_dynamic = [](const Axis& axis) { return axis.extent == 0; };
  if (input.id == first.id || std::any_of(input.axes.begin(), input.axes.end(), is_dynamic))
    return true;
  return !used_as_weight && !input.axes.empty() && !first.axes.empty() &&
         input.axes[0].extent == first.axes[0].extent;
}

bool is_convolution(const Operation& node) {
  return node.type == "Conv" || node.type == "ConvTranspose";
}

/// Whatever folds batch norm leaves none after a convolution, and removes dropout too.
bool was_left_unfolded(const Model& model) {
  std::set<ValueId> convolved;
  for (const Operation& node : model.operations) {
    if (is_convolution(node)) convolved.insert(node.outputs[0]);
    if (node.type == "BatchNormalization" && convolved.contains(node.input(0))) return true;
    if (node.type == "Dropout") return true;
  }
  return false;
}

/// A folded batch norm leaves a convolution straight before its activation.
bool has_other_norms_only(const Model& model) {
  static const std::set<std::string> kActivations = {
      "Relu", "LeakyRelu", "PRelu", "Clip", "Elu", "Gelu", "Swish", "HardSwish", "Mish"};
  std::set<ValueId> convolved;
  bool has_norm = false;
  for (const Operation& node : model.operations) {
    if (is_convolution(node)) convolved.insert(node.outputs[0]);
    if (kActivations.contains(node.type) && convolved.contains(node.input(0))) return false;
    has_norm = has_norm || node.type.ends_with("Normalization");
  }
  return has_norm;
}

}  // namespace

void find_weights(Model& model) {
  const std::vector<bool> in_layers = used_as_weights(model);
  const GraphInput first = model.inputs.front();
  std::erase_if(model.inputs, [&](const GraphInput& input) {
    if (is_batch_of_data(input, first, in_layers[input.id])) return false;
    Literal& literal = model.literals[input.id];
    literal.type = input.type;
    for (const Axis& axis : input.axes) literal.extents.push_back(axis.extent);
    model.is_weight[input.id] = is_floating(input.type);
    return true;
  });

  const std::vector<bool> settings = used_as_settings(model);
  for (auto& [id, literal] : model.literals) {
    const bool trained = (model.is_weight[id] && !settings[id]) || in_layers[id];
    model.is_weight[id] = trained && is_floating(literal.type);
    if (model.is_weight[id]) literal.elements.reset();
  }
  // A model that was shrunk for shipping makes its weights from their shapes.
  for (const Operation& node : model.operations) {
    if (node.type == "ConstantOfShape" && model.literals.contains(node.input(0)))
      model.is_weight[node.outputs[0]] = !settings[node.outputs[0]];
  }
}

// PyTorch's exporters leave traces in the names of the bias, or of the result. There may be no
// bias at all, since an untrained batch norm folds into zeros.
Folding batch_norm_folding(const Model& model, const Operation& operation) {
  if (!is_convolution(operation)) return Folding::none;
  const std::string bias =
      operation.input(2) == kAbsent ? "" : model.value_names[operation.input(2)];
  const bool has_trace = bias.starts_with("onnx::Conv") || bias.ends_with(".weight_bias") ||
                         model.value_names[operation.outputs[0]].starts_with("getitem");
  return has_trace ? Folding::certain : Folding::possible;
}

Folding batch_norm_folding(const Model& model) {
  Folding most = Folding::none;
  for (const Operation& node : model.operations)
    most = std::max(most, batch_norm_folding(model, node));
  if (most != Folding::possible) return most;
  return was_left_unfolded(model) || has_other_norms_only(model) ? Folding::none : most;
}

}  // namespace oombench::onnx
