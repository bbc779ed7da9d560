#include "workloads/import/onnx/attention.hpp"

#include <algorithm>
#include <set>

namespace oombench::onnx {
namespace {

/// Far more than lie between the two products of any export.
constexpr std::size_t kMostNodesOnScores = 32;

bool keeps_scores(const Operation& node) {
  static const std::set<std::string, std::less<>> types = {
      "Mul",  "Div",     "Add",     "Sub",     "Where",   "IsNaN",
      "Cast", "Reshape", "Dropout", "Softmax", "Identity"};
  return types.contains(node.type);
}

class AttentionFinder {
 public:
  explicit AttentionFinder(Model& model)
      : model_(model), producers_(model.value_names.size()), readers_(model.value_names.size()) {
    for (Operation& node : model.operations) {
      producers_[node.outputs[0]] = &node;
      for (const ValueId id : node.inputs) {
        if (id != kAbsent) readers_[id].insert(&node);
      }
    }
    for (const ValueId id : model.outputs) readers_[id].insert(nullptr);
  }

  void run() {
    for (const Operation& node : model_.operations) {
      if (node.type == "MatMul" && node.inputs.size() == 2 && is_computed(node.inputs[0]) &&
          is_computed(node.inputs[1]))
        fuse_from(node);
    }
    std::erase_if(model_.operations,
                  [&](const Operation& node) { return absorbed_.contains(node.index); });
  }

 private:
  [[nodiscard]] bool is_computed(ValueId id) const {
    return id != kAbsent && producers_[id] != nullptr;
  }

  [[nodiscard]] bool is_scaled_for(ValueId id) const {
    const Operation& maker = *producers_[id];
    return maker.type == "Mul" && maker.inputs.size() == 2 && readers_[id].size() == 1;
  }

  void fuse_from(const Operation& first) {
    std::vector<const Operation*> inner = {&first};
    std::set<ValueId> scores = {first.outputs[0]};
    Operation* last = nullptr;
    for (std::size_t i = 0; i < inner.size(); ++i) {
      for (Operation* reader : readers_[inner[i]->outputs[0]]) {
        if (reader == nullptr || inner.size() > kMostNodesOnScores) return;
        if (reader->type == "MatMul" && last == nullptr) {
          last = reader;
        } else if (!keeps_scores(*reader)) {
          return;
        } else if (scores.insert(reader->outputs[0]).second) {
          inner.push_back(reader);
        }
      }
    }
    const auto is_softmax = [](const Operation* node) { return node->type == "Softmax"; };
    if (last == nullptr || last->inputs.size() != 2 || !is_computed(last->input(1)) ||
        scores.contains(last->input(1)) ||
        std::count_if(inner.begin(), inner.end(), is_softmax) != 1)
      return;

    std::vector<ValueId> operands = first.inputs;
    // The exporters spell the scale out as one factor on the queries and one on the keys.
    if (operands[0] != operands[1] && is_scaled_for(operands[0]) && is_scaled_for(operands[1])) {
      for (ValueId& id : operands) {
        absorbed_.insert(producers_[id]->index);
        id = producers_[id]->inputs[0];
      }
    }
    operands.push_back(last->inputs[1]);
    for (const Operation* node : inner) {
      absorbed_.insert(node->index);
      if (node == &first || node->type == "Reshape" || node->type == "Dropout") continue;
      std::copy_if(node->inputs.begin(), node->inputs.end(), std::back_inserter(operands),
                   [&](ValueId id) { return id != kAbsent && !scores.contains(id); });
    }
    last->type = "FusedAttention";
    last->inputs = std::move(operands);
  }

  Model& model_;
  std::vector<const Operation*> producers_;
  std::vector<std::set<Operation*>> readers_;  ///< Null stands for the model's caller.
  std::set<int> absorbed_;
};

}  // namespace

void fuse_attention(Model& model) { AttentionFinder(model).run(); }

}  // namespace oombench::onnx
