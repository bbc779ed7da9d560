// PointPillars (Lang et al., 2019), as mmdetection3d trains it on KITTI.

#include "workloads/networks/pointcloud/pointpillars.hpp"

#include <array>
#include <string>

#include "workloads/core/graph/errors.hpp"
#include "workloads/core/graph/layers.hpp"
#include "workloads/core/inputs/kitti.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {
namespace {

constexpr std::int64_t kMostTrainingPillars = 16'000;
constexpr std::int64_t kMostTestPillars = 40'000;
constexpr std::int64_t kPointsPerPillar = 32;
constexpr std::int64_t kPillarChannels = 64;
constexpr std::int64_t kCanvasHeight = 496;
constexpr std::int64_t kCanvasWidth = 432;
constexpr std::int64_t kBoxNumbers = 7;
/// An assumption. Each costs a few dozen bytes.
constexpr std::int64_t kMatchedAnchors = 128;

/// Every frame's pillars: (pillars, points, 4). The voxelizer fills a buffer with room for `most`,
/// and hands back a slice that keeps all of it alive.
Tensor voxelize(Builder& net, const Dim& pillars, std::int64_t most) {
  const auto layer = net.layer("voxelize");
  return concat_samples(net.for_each_sample([&] {
    const Tensor buffer = upload(net, {most, kPointsPerPillar, 4});
    return Tensors{net.alias(buffer, {pillars, kPointsPerPillar, 4})};
  })[0]);
}

/// Adds each point's offsets from its pillar's mean and centre, and pools a linear layer over the
/// pillar. Empty places cost as much as points do.
Tensor encode_pillars(Tensor points) {
  Builder& net = points.net();
  const auto layer = net.layer("pillar_encoder");
  const Dim pillars = points.size(0);
  const Tensor position = window(points, 2, 0, 3);
  const Tensor from_mean = position - mean(position, {1});
  const Tensor from_centre = position - upload(net, {pillars, 1, 3});
  const Tensor decorated =
      view(concat({points, from_mean, from_centre}, 2), {pillars * kPointsPerPillar, 10});

  Tensor x = matmul(decorated, net.weight("linear.weight", {kPillarChannels, 10}), {.right = true});
  const Tensor projected = view(x, {pillars, kPointsPerPillar, kPillarChannels});
  x = permute(batch_norm("norm", permute(projected, {0, 2, 1})), {0, 2, 1});
  net.hold({projected});
  return squeeze(max_along(unary(Unary::relu, x), 1).values, 1);
}

/// Writes each frame's `pillars` to their places in a bird's-eye image.
Tensor scatter_to_canvas(Tensor features, const Dim& pillars) {
  Builder& net = features.net();
  const auto layer = net.layer("scatter");
  const Dim cells = kCanvasHeight * kCanvasWidth;
  const Tensor canvases = net.for_each_sample([&] {
    const Tensor own = gather(features, upload(net, {pillars}, DType::i64, features.size(0)));
    const Tensor places = upload(net, {pillars}, DType::i64, cells);
    const Tensor canvas = scatter_add(permute(own, {1, 0}), places, {kPillarChannels, cells}, 1, 0);
    return Tensors{unsqueeze(canvas, 0)};
  })[0];
  return view(concat_samples(canvases),
              {Dim::batch(), kPillarChannels, kCanvasHeight, kCanvasWidth});
}

/// SECOND's three stages, each brought back to half the canvas's size, side by side.
Tensor canvas_features(Tensor x) {
  constexpr std::array<int, 3> kConvolutions = {4, 6, 6};
  Tensors stages;
  for (int stage = 0; stage < 3; ++stage) {
    const auto layer = x.net().layer("backbone." + std::to_string(stage));
    const auto block = x.net().block();
    for (int i = 0; i < kConvolutions.at(stage); ++i) {
      x = conv_bn_relu(std::to_string(i), x, kPillarChannels << stage,
                       square(3, i == 0 ? 2 : 1, 1));
    }
    stages.push_back(x);
  }
  const auto layer = x.net().layer("neck");
  Tensors enlarged;
  for (int stage = 0; stage < 3; ++stage) {
    enlarged.push_back(
        conv_bn_relu(std::to_string(stage), stages[stage], 128, enlarging(1 << stage)));
  }
  const Tensor joined = concat(enlarged, 1);
  x.net().hold(stages);
  return joined;
}

/// Every anchor has a class loss; only matched ones have a box and a direction loss. Matching goes
/// a frame and a class at a time, in tensors far smaller than the maps, so only its results appear.
Tensor pillar_loss(const Tensors& maps, std::int64_t anchors_per_cell) {
  Builder& net = maps[0].net();
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  const Dim anchors = Dim::batch() * maps[0].size(2) * maps[0].size(3) * anchors_per_cell;
  const auto by_anchor = [&](Tensor map) {
    return view(permute(map, {0, 2, 3, 1}), {anchors, map.size(1) / anchors_per_cell});
  };
  const Tensor boxes = upload(net, {anchors, kBoxNumbers});
  const Tensor box_weights = upload(net, {anchors, kBoxNumbers});
  const Tensor directions = upload(net, {anchors}, DType::i64, 2);
  const Tensor matched = upload(net, {Dim::batch() * kMatchedAnchors}, DType::i64, anchors);

  const Tensor scores = by_anchor(maps[0]);
  Tensor loss = pointwise_loss(Loss::logit_cross_entropy, scores, upload(net, scores.shape()));
  const Tensor offsets = gather(by_anchor(maps[1]), matched);
  loss = loss + pointwise_loss(Loss::smooth_l1, offsets, gather(boxes, matched));
  const Tensor headings = gather(by_anchor(maps[2]), matched);
  loss = loss + cross_entropy(headings, gather(directions, matched));
  net.hold({boxes, box_weights});
  net.hold(maps);
  return loss;
}

void define_pointpillars(Builder& net, Inputs& inputs, const Arguments& arguments) {
  const std::int64_t pinned = arguments.number("pillars");
  const std::int64_t most = net.training() ? kMostTrainingPillars : kMostTestPillars;
  if (pinned > 0 && arguments.image_sizes)
    throw InvalidNetwork("give sizes or pillars, but not both");
  const Distribution counts =
      arguments.image_sizes ? *arguments.image_sizes : kitti_pillar_counts();
  const Dim pillars = min(pinned > 0 ? pinned : inputs.draw(counts)[0], most);
  const std::int64_t classes = arguments.number("classes");
  const std::int64_t anchors_per_cell = 2 * classes;

  net.input({Dim::batch(), kKittiPoints, 4});
  const Tensor points = voxelize(net, pillars, most);
  const Tensor x = canvas_features(scatter_to_canvas(encode_pillars(points), pillars));
  const Tensors maps = {convolution("head.cls", x, anchors_per_cell * classes, square(1)),
                        convolution("head.reg", x, anchors_per_cell * kBoxNumbers, square(1)),
                        convolution("head.dir", x, anchors_per_cell * 2, square(1))};
  net.set_results(net.training() ? Tensors{pillar_loss(maps, anchors_per_cell)} : maps);
  net.hold({points});
}

}  // namespace

Workload pointpillars() {
  return {.name = "pointpillars",
          .family = "pointcloud",
          .summary = "PointPillars on KITTI; the number of pillars varies",
          .parameters = with_eager_parameters(
              {number("pillars", 0, 0, kMostTestPillars,
                      "pillars in every frame, of which training keeps 16000; 0: as in KITTI"),
               number("classes", 3, 1, 100, "classes, each with two anchors a cell")},
              {.optimizer = Optimizer::adam}),
          .define = define_pointpillars,
          .takes_image_sizes = true,
          .size_columns = {"pillars"}};
}

}  // namespace oombench::inline workloads
