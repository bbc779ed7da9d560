// SECOND (Yan et al., 2018), as OpenPCDet trains it on KITTI's three classes.

#include "workloads/networks/pointcloud/second.hpp"

#include <string>

#include "workloads/core/inputs/kitti.hpp"
#include "workloads/core/inputs/voxels.hpp"
#include "workloads/networks/detection/boxes.hpp"
#include "workloads/networks/pointcloud/voxel_detector.hpp"

namespace oombench::inline workloads {
namespace {

constexpr VoxelGrid kKittiGrid = {1600, 1408};
constexpr std::int64_t kSecondAnchorsPerCell = 6;
constexpr std::int64_t kMostCars = 20;

Tensor second_backbone(Tensor x, const VoxelCounts& voxels) {
  Builder& net = x.net();
  const SparseLayers layers;
  for (int level = 0; level < 4; ++level) {
    const auto layer = net.layer("backbone_3d.conv" + std::to_string(level + 1));
    const std::int64_t width = std::min(16 << level, 64);
    if (level > 0) {
      const std::int64_t cells = kKittiGrid.cells(level - 1);
      x = layers.plain("0", x, width, halving(net, voxels.at(level - 1), voxels.at(level), cells));
    }
    const Neighbourhood same = submanifold(net, voxels.at(level));
    x = layers.plain("2", layers.plain("1", x, width, same), width, same);
    net.hold_for_step({x});
  }
  return x;
}

Tensor second_focal_loss(Tensor logits) {
  Builder& net = logits.net();
  const Tensor wanted = upload(net, logits.shape());
  const Tensor chance = unary(Unary::sigmoid, logits);
  const Tensor others = wanted * -1.0 + 1.0;
  const Tensor balance = wanted * -0.5 + 0.75;
  const Tensor missed = wanted * (chance * -1.0 + 1.0);
  const Tensor weight = balance * unary(Unary::square, missed + others * chance);
  return mean(weight * loss_of_each_element(Loss::logit_cross_entropy, logits, wanted));
}

/// Every anchor has every loss, with a weight of 0 if it matched no object.
Tensor second_loss(const Tensors& predicted) {
  Builder& net = predicted[0].net();
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  const Dim anchors = predicted[0].size(1);
  const Tensor of_one_class = net.constant("anchors", {anchors / 3, 4});
  const Tensor each = net.for_each_sample([&] {
    match_boxes(box_overlaps(upload(net, {kMostCars, 4}), of_one_class), 0.6, true);
    return Tensors{upload(net, {1, anchors, 7})};
  })[0];
  const Tensor boxes = concat_samples(each);
  const Tensor weights = upload(net, {Dim::batch(), anchors, 1});
  const Tensor directions = upload(net, {Dim::batch() * anchors}, DType::i64, 2);
  net.hold_for_step({boxes, weights, directions});

  const Tensor class_loss = second_focal_loss(predicted[0]);
  const Tensor repeated_anchors = upload(net, boxes.shape());
  const Tensor encoded = convert(predicted[1], DType::f32);
  const Tensor encoded_boxes = convert(boxes, DType::f32);
  const Tensor distance = unary(Unary::clamp_min, encoded - encoded_boxes);
  const Tensor box_loss = class_loss + mean(unary(Unary::square, distance) * weights);
  const Tensor headings = view(predicted[2], {Dim::batch() * anchors, 2});
  const Tensor loss = box_loss + cross_entropy(headings, directions);
  net.hold({repeated_anchors, encoded, encoded_boxes});
  return loss;
}

void define_second(Builder& net, Inputs& inputs, const Arguments& arguments) {
  const VoxelCounts voxels =
      draw_voxel_counts(inputs, arguments, kitti_voxel_counts(net.training()));
  const Tensor sparse = second_backbone(voxel_features(net, voxels[0], kKittiPoints, 5, 4), voxels);
  const Tensor x = bird_eye_features(sparse, voxels, kKittiGrid);

  const auto layer = net.layer("dense_head");
  const Dim anchors = x.size(2) * x.size(3) * kSecondAnchorsPerCell;
  Tensors predicted;
  for (const auto& [name, numbers] : {std::pair{"conv_cls", 3}, {"conv_box", 7}, {"conv_dir", 2}}) {
    const Tensor map = convolution(name, x, kSecondAnchorsPerCell * numbers, square(1));
    predicted.push_back(view(permute(map, {0, 2, 3, 1}), {Dim::batch(), anchors, numbers}));
  }
  net.hold_for_step(predicted);
  net.set_results(net.training() ? Tensors{second_loss(predicted)} : predicted);
}

}  // namespace

Workload second() {
  return {.name = "second",
          .family = "pointcloud",
          .summary = "SECOND on KITTI, with sparse convolutions; every level's size varies",
          .parameters = voxel_detector_parameters(),
          .define = define_second,
          .takes_image_sizes = true,
          .size_columns = voxel_columns()};
}

}  // namespace oombench::inline workloads
