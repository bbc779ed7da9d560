#include "workloads/frameworks/traits.hpp"

#include "workloads/frameworks/eager/eager.hpp"
#include "workloads/frameworks/layered/lowering.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/frameworks/recorded/recorded.hpp"

namespace oombench::inline workloads {

const FrameworkTraits& traits_of(Framework framework) {
  static const std::map<Framework, FrameworkTraits> traits = {
      {Framework::eager,
       {.read_options = read_eager_options,
        .compile = compile_eager,
        .advice = pytorch_advice(),
        .validation_batch_key = "val_batch",
        .has_mixed_precision = true}},
      {Framework::darknet,
       {.read_options = read_darknet_options,
        .compile = compile_layered,
        .advice = darknet_advice(),
        .counts_elements_in_int = true,
        .resizes_network = true}},
      {Framework::caffe,
       {.read_options = read_caffe_options,
        .compile = compile_layered,
        .advice = caffe_advice(),
        .validation_batch_key = "test_batch",
        .counts_elements_in_int = true}},
      {Framework::recorded, {.compile = compile_recorded, .advice = pytorch_advice()}}};
  return traits.at(framework);
}

}  // namespace oombench::inline workloads
