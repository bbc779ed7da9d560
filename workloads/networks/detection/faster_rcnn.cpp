// Faster R-CNN (Ren et al., 2015) with a feature pyramid. rcnn.cpp has its layers.

#include "workloads/networks/detection/faster_rcnn.hpp"

#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/detection/rcnn.hpp"

namespace oombench::inline workloads {

Workload faster_rcnn() {
  std::vector<Parameter> parameters = coco_parameters();
  parameters.push_back(number("classes", 91, 2, 10'000, "classes, with the background"));
  return {
      .name = "faster-rcnn",
      .family = "detection",
      .summary = "Faster R-CNN R50-FPN on COCO; image sizes and object counts vary",
      .parameters = with_eager_parameters(std::move(parameters)),
      .define = [](Builder& net, Inputs& inputs,
                   const Arguments& arguments) { rcnn::define(net, inputs, arguments, nullptr); },
      .input_cap = "max_side",
      .takes_image_sizes = true};
}

}  // namespace oombench::inline workloads
