#include "workloads/import/onnx/operators.hpp"

#include <map>

namespace oombench::onnx {

Translator translator_of(std::string_view type) {
  static const auto by_type = [] {
    std::map<std::string_view, Translator> all;
    for (const Translators& group : {view_operators(), piece_operators(), source_operators(),
                                     pointwise_operators(), window_operators(), sum_operators()}) {
      all.insert(group.begin(), group.end());
    }
    return all;
  }();
  const auto found = by_type.find(type);
  return found == by_type.end() ? nullptr : found->second;
}

}  // namespace oombench::onnx
