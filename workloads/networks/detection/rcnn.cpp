#include "workloads/networks/detection/rcnn.hpp"

#include <utility>

#include "workloads/networks/conv/resnet.hpp"
#include "workloads/networks/detection/boxes.hpp"
#include "workloads/networks/detection/feature_pyramid.hpp"
#include "workloads/networks/detection/region_proposals.hpp"

namespace oombench::rcnn {
namespace {

constexpr std::int64_t kMostDetections = 100;

// Region counts follow from what a half-trained network proposes, and nobody publishes them. These
// ranges are assumptions; pinning `mask_regions` at its ceiling gives the worst case.
Sample draw_sample(const Builder& net, Inputs& inputs, const Arguments& arguments) {
  const bool can_pin = arguments.values.contains("mask_regions");
  Sample sample{draw_image_size(inputs, arguments),
                0,
                can_pin ? arguments.number("mask_regions") : 0,
                {25, 15, 7}};
  if (net.training()) sample.instances = draw_instance_count(inputs, arguments);
  if (sample.foreground != 0) return sample;

  if (net.training()) {
    const Dim per_instance = inputs.draw(uniform("regions_per_instance", 1, 24))[0];
    sample.foreground = min(sample.instances * per_instance, kMostForeground);
  } else {
    sample.foreground = inputs.draw(uniform("detections", 1, kMostDetections))[0];
  }
  sample.level_percent = {inputs.draw(uniform("p3_percent", 10, 40))[0],
                          inputs.draw(uniform("p4_percent", 5, 25))[0],
                          inputs.draw(uniform("p5_percent", 0, 14))[0]};
  return sample;
}

/// Class scores, and four offsets for each class.
Tensors box_head(Tensor crops, std::int64_t classes) {
  const auto layer = crops.net().layer("box_head");
  Tensor x = view(crops, {crops.size(0), std::int64_t{256} * 7 * 7});
  x = unary(Unary::relu, linear("fc6", x, 1024));
  x = unary(Unary::relu, linear("fc7", x, 1024));
  crops.net().hold({crops});
  return {linear("cls_score", x, classes), linear("bbox_pred", x, 4 * classes)};
}

TrainingRegions sample_regions(Tensor proposals, const Targets& targets) {
  Builder& net = proposals.net();
  const auto layer = net.layer("sampling");
  const Tensors chosen = net.for_each_sample([&] {
    const Tensor candidates = concat({proposals, targets.boxes}, 0);
    const Matches matches = match_boxes(box_overlaps(targets.boxes, candidates), 0.5, false);
    const Tensor sampled = select(matches.foreground, kSampledRegions);
    const Tensor objects = gather(matches.object, sampled);
    return Tensors{gather(candidates, sampled), gather(targets.labels, objects),
                   gather(targets.boxes, objects), objects};
  });
  const Tensor matched = concat_samples(chosen[2]);
  return {chosen[0], chosen[1], encode_boxes(matched, concat_samples(chosen[0])), chosen[3]};
}

Tensor box_loss(const Tensors& predicted, const TrainingRegions& regions, const Sample& sample) {
  Builder& net = regions.boxes.net();
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("box_loss");
  const Tensor labels = concat_samples(regions.labels);
  const Tensor class_loss = cross_entropy(predicted[0], labels);
  const Tensor foreground = select(labels, sum_over_samples(sample.foreground));
  const Tensor rows = view(predicted[1], {predicted[0].size(0) * predicted[0].size(1), 4});
  const Tensor offsets = gather(rows, foreground);
  return class_loss + pointwise_loss(Loss::smooth_l1, offsets, gather(regions.offsets, foreground));
}

Tensor training_heads(const Tensors& levels, Tensor proposals, const Targets& targets,
                      const Sample& sample, std::int64_t classes, const MaskBranch* masks) {
  const TrainingRegions regions = sample_regions(proposals, targets);
  const Tensors predicted = box_head(pool_regions(levels, regions.boxes, sample, 7), classes);
  const Tensor loss = box_loss(predicted, regions, sample);
  const Tensor total =
      masks == nullptr ? loss : loss + masks->loss(levels, regions, targets, sample, classes);
  loss.net().hold({predicted[0], predicted[1], regions.offsets, regions.objects, proposals});
  return total;
}

/// The boxes of each sample's detections.
Tensor detect(const Tensors& levels, Tensor proposals, const Sample& sample, std::int64_t classes) {
  Builder& net = proposals.net();
  const Tensors predicted = box_head(pool_regions(levels, proposals, sample, 7), classes);
  const Dim count = predicted[0].size(0) * classes;
  const auto layer = net.layer("detections");
  const Tensor references =
      repeat(unsqueeze(concat_samples(proposals), 1), {predicted[0].size(0), classes, 4});
  const Tensor flat = view(references, {count, 4});
  const Tensor decoded = decode_boxes(view(predicted[1], {count, 4}), flat);
  const Tensor scores = log_softmax(predicted[0]);
  return net.for_each_sample([&] {
    const Tensor likely = gather(decoded, select(scores, proposals.size(0)));
    return Tensors{gather(likely, nms(likely, sample.foreground, 0.5))};
  })[0];
}

Tensors backbone(Tensor images) {
  const auto layer = images.net().layer("backbone");
  Tensors levels =
      feature_pyramid(ResNet{.norm = frozen_batch_norm, .frozen_parts = 2}.stages(images));
  levels.push_back(max_pool("fpn.extra_blocks", levels.back(), square(1, 2)));
  return levels;
}

struct Batch {
  Tensor images;
  std::optional<Targets> targets;  ///< Each sample's, when training.
};

/// Loads each sample as it is stored, then resizes it as torchvision's transform does.
Batch load_batch(Builder& net, const Sample& sample, std::int64_t classes, bool has_masks) {
  const ImageSize& size = sample.size;
  std::optional<Targets> targets;
  const Tensor stored = net.for_each_sample([&] {
    const Tensor image = net.input({1, 3, size.stored_height, size.stored_width});
    if (!net.training()) return Tensors{image};
    targets = {.boxes = net.input({sample.instances, 4}, DType::f32, size.stored_height),
               .labels = net.input({sample.instances}, DType::i64, classes)};
    const Shape mask_shape = {sample.instances, 1, size.stored_height, size.stored_width};
    if (has_masks) targets->masks = net.input(mask_shape, DType::u8, 2);
    return Tensors{image};
  })[0];

  const Tensor resized = net.for_each_sample([&] {
    const auto layer = net.layer("transform");
    const Tensor image = prepare_image(stored, size);
    if (targets && targets->masks) {
      const Tensor masks = resize(convert(*targets->masks, DType::f32), size.height, size.width);
      targets->masks = convert(masks, DType::u8);
    }
    // Boxes are scaled with their image. Only the copy matters here, so any factor will do.
    constexpr double kBoxScale = 1.25;
    if (targets) targets->boxes = targets->boxes * kBoxScale;
    return Tensors{image};
  })[0];

  const auto layer = net.layer("transform");
  return {batch_images(resized, size), targets};
}

}  // namespace

Tensor pool_regions(const Tensors& levels, Tensor boxes, const Sample& sample, int side) {
  Builder& net = boxes.net();
  const auto layer = net.layer("roi_pool");
  const Tensor regions = as_regions(concat_samples(boxes));
  std::vector<Dim> counts = {regions.size(0)};
  for (const Dim& percent : sample.level_percent) {
    counts.push_back(sum_over_samples(boxes.size(0) * percent) / 100);
    counts[0] = counts[0] - counts.back();
  }

  Tensor result = zeros_like(levels[0], {regions.size(0), 256, side, side});
  Tensors previous;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    const Tensor chosen = upload(net, {counts[level]}, DType::i64, regions.size(0));
    const Tensor crops =
        roi_align(levels[level], gather(regions, chosen), side, 0.25 / (1U << level));
    net.hold(std::exchange(previous, {crops}));
    result = put(result, crops, chosen);
  }
  return result;
}

void define(Builder& net, Inputs& inputs, const Arguments& arguments, const MaskBranch* masks) {
  const std::int64_t classes = arguments.number("classes");
  const Sample sample = draw_sample(net, inputs, arguments);
  const Batch batch = load_batch(net, sample, classes, masks != nullptr);

  const Tensors levels = backbone(batch.images);
  std::optional<Tensor> rpn_loss;
  const Tensor regions = [&] {
    const auto layer = net.layer("rpn");
    const AnchorPredictions anchors = predict_anchors(levels);
    const Proposals proposals = propose_regions(anchors);
    if (batch.targets) rpn_loss = proposal_loss(anchors, batch.targets->boxes);
    net.hold({anchors.anchors, anchors.scores, anchors.offsets, proposals.decoded});
    return proposals.boxes;
  }();

  const auto layer = net.layer("roi_heads");
  if (batch.targets) {
    const Targets& targets = *batch.targets;
    net.set_results({*rpn_loss + training_heads(levels, regions, targets, sample, classes, masks)});
    net.hold(targets.masks ? Tensors{targets.boxes, *targets.masks} : Tensors{targets.boxes});
  } else {
    Tensors results = {detect(levels, regions, sample, classes)};
    if (masks != nullptr) results.push_back(masks->paste(levels, results[0], sample, classes));
    net.set_results(results);
  }
  net.hold(levels);
  net.hold({batch.images});
}

}  // namespace oombench::rcnn
