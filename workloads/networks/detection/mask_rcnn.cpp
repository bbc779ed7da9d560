// Mask R-CNN (He et al., 2017): Faster R-CNN, and a branch that predicts each object's mask.

#include "workloads/networks/detection/mask_rcnn.hpp"

#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/detection/boxes.hpp"
#include "workloads/networks/detection/rcnn.hpp"

namespace oombench::rcnn {
namespace {

constexpr int kMaskSide = 28;

Tensor mask_head(Tensor crops, std::int64_t classes) {
  const auto layer = crops.net().layer("mask_head");
  Tensor x = crops;
  for (int i = 0; i < 4; ++i) x = relu(convolution(std::to_string(i), x, 256, square(3, 1, 1)));
  crops.net().hold({crops});
  x = relu(convolution("conv5_mask", x, 256, enlarging(2)));
  return convolution("mask_fcn_logits", x, classes, square(1));
}

Tensor mask_loss(const Tensors& levels, const TrainingRegions& regions, const Targets& targets,
                 const Sample& sample, std::int64_t classes) {
  Builder& net = regions.boxes.net();
  const Tensors foreground = net.for_each_sample([&] {
    const auto layer = net.layer("sampling");
    const Tensor chosen = select(regions.labels, sample.foreground);
    return Tensors{gather(regions.boxes, chosen), gather(regions.labels, chosen)};
  });
  const Tensor logits = mask_head(pool_regions(levels, foreground[0], sample, 14), classes);

  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("mask_loss");
  const Tensor wanted = net.for_each_sample([&] {
    const Tensor boxes = as_regions(foreground[0]);
    return Tensors{
        squeeze(roi_align(convert(targets.masks.value(), DType::f32), boxes, kMaskSide, 1), 1)};
  })[0];
  const Tensor own_class = gather(logits, concat_samples(foreground[1]), 1, 1);
  const Tensor loss = pointwise_loss(Loss::logit_cross_entropy, own_class, concat_samples(wanted));
  net.hold({logits});
  return loss;
}

Tensor paste_masks(const Tensors& levels, Tensor boxes, const Sample& sample,
                   std::int64_t classes) {
  Builder& net = boxes.net();
  const Tensor logits = mask_head(pool_regions(levels, boxes, sample, 14), classes);

  const auto layer = net.layer("paste_masks");
  const Tensor labels = upload(net, {logits.size(0), 1}, DType::i64, classes);
  const Tensor small = gather(unary(Unary::sigmoid, logits), labels, 1, 1);
  net.hold({logits});
  return net.for_each_sample([&] {
    const Tensor own = window(small, 0, 0, sample.foreground);
    const Tensor one_by_one = resize(own, sample.size.stored_height, sample.size.stored_width);
    return Tensors{convert(one_by_one, DType::f32)};
  })[0];
}

constexpr MaskBranch kMaskBranch = {mask_loss, paste_masks};

}  // namespace
}  // namespace oombench::rcnn

namespace oombench::inline workloads {

Workload mask_rcnn() {
  std::vector<Parameter> parameters = coco_parameters();
  parameters.push_back(number("mask_regions", 0, 0, rcnn::kMostForeground,
                              "regions an image for the mask head; 0: they vary"));
  parameters.push_back(number("classes", 91, 2, 10'000, "classes, with the background"));
  return {.name = "mask-rcnn",
          .family = "detection",
          .summary = "Mask R-CNN R50-FPN on COCO; image sizes and object counts vary",
          .parameters = with_eager_parameters(std::move(parameters)),
          .define =
              [](Builder& net, Inputs& inputs, const Arguments& arguments) {
                rcnn::define(net, inputs, arguments, &rcnn::kMaskBranch);
              },
          .input_cap = "max_side",
          .takes_image_sizes = true};
}

}  // namespace oombench::inline workloads
