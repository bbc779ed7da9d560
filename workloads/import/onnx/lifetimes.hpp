#pragma once

#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {

/// Who reads each value, and how long Python would have kept it.
class Lifetimes {
 public:
  explicit Lifetimes(const Model& model);

  /// The one operation that reads a value's elements; null if there are more, or it is an output.
  [[nodiscard]] const Operation* only_reader(ValueId id) const {
    return reads_[id] == 1 ? last_reader_[id] : nullptr;
  }
  /// What a Python variable still refers to when the operation at `position` has run.
  [[nodiscard]] const std::vector<ValueId>& held_until(std::size_t position) const {
    return held_until_[position];
  }

 private:
  void hold_arguments_of_modules(const Model& model);
  void hold_inputs_of_convolutions(const Model& model);

  std::vector<int> reads_;
  std::vector<const Operation*> last_reader_;
  std::vector<std::vector<ValueId>> held_until_;
};

}  // namespace oombench::onnx
