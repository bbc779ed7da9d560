#include "workloads/import/onnx/lifetimes.hpp"

#include <algorithm>

namespace oombench::onnx {
namespace {

bool reads_elements(const Operation& node, std::size_t input) {
  return node.inputs[input] != kAbsent && node.type != "Shape" && node.type != "Size" &&
         (node.type != "CastLike" || input == 0);
}

/// One call of a module, from the operation at position `first` on.
struct ModuleCall {
  std::string_view name;
  std::size_t first = 0;
  std::vector<ValueId> arguments{};
};

}  // namespace

Lifetimes::Lifetimes(const Model& model)
    : reads_(model.value_names.size()),
      last_reader_(model.value_names.size()),
      held_until_(model.operations.size()) {
  for (const Operation& node : model.operations) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!reads_elements(node, i)) continue;
      ++reads_[node.inputs[i]];
      last_reader_[node.inputs[i]] = &node;
    }
  }
  for (const ValueId id : model.outputs) ++reads_[id];

  if (std::any_of(model.operations.begin(), model.operations.end(),
                  [](const Operation& node) { return !node.modules.empty(); })) {
    hold_arguments_of_modules(model);
  } else {
    hold_inputs_of_convolutions(model);
  }
}

// A module's arguments live until it returns.
void Lifetimes::hold_arguments_of_modules(const Model& model) {
  std::vector<std::size_t> made_before(model.value_names.size());
  std::vector<ModuleCall> running;
  const auto return_to = [&](std::size_t depth, std::size_t position) {
    for (; running.size() > depth; running.pop_back()) {
      std::vector<ValueId>& held = held_until_[position - 1];
      held.insert(held.end(), running.back().arguments.begin(), running.back().arguments.end());
    }
  };
  for (std::size_t position = 0; position < model.operations.size(); ++position) {
    const Operation& node = model.operations[position];
    std::size_t shared = 0;
    while (shared < std::min(running.size(), node.modules.size()) &&
           running[shared].name == node.modules[shared]) {
      ++shared;
    }
    return_to(shared, position);
    while (running.size() < node.modules.size())
      running.push_back({node.modules[running.size()], position});

    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!reads_elements(node, i)) continue;
      const auto outermost = std::find_if(running.begin(), running.end(), [&](const auto& call) {
        return call.first >= made_before[node.inputs[i]];
      });
      if (outermost != running.end()) outermost->arguments.push_back(node.inputs[i]);
    }
    // A join is nearly always given a name of its own, and so lasts as long.
    if (node.type == "Concat" && !running.empty())
      running.back().arguments.push_back(node.outputs[0]);
    for (const ValueId id : node.outputs) {
      if (id != kAbsent) made_before[id] = position + 1;
    }
  }
  return_to(0, model.operations.size());
}

// With no modules on record, a convolution is taken to share one with its norm and activation.
void Lifetimes::hold_inputs_of_convolutions(const Model& model) {
  for (std::size_t position = 0; position < model.operations.size(); ++position) {
    const Operation& node = model.operations[position];
    if (node.type.starts_with("Conv") && node.input(0) != kAbsent)
      held_until_[std::min(position + 2, held_until_.size() - 1)].push_back(node.input(0));
  }
}

}  // namespace oombench::onnx
