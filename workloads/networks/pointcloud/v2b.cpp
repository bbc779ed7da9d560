// V2B, a Siamese voxel-to-BEV tracker (Hui et al., 2021), as trained under PyTorch 1.4.

#include "workloads/networks/pointcloud/v2b.hpp"

#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/pointcloud/point_layers.hpp"

namespace oombench::inline workloads {
namespace {

constexpr std::int64_t kTemplatePoints = 512;
constexpr std::int64_t kSearchPoints = 1024;
constexpr std::int64_t kCompletedPoints = 2048;
constexpr std::int64_t kGridDepth = 16;
constexpr std::int64_t kGridHeight = 24;
constexpr std::int64_t kGridWidth = 38;

Tensor leaky_relu(Tensor x) { return unary_in_place(Unary::leaky_relu, x, 0.2); }

Tensor backbone(Tensor points) {
  const auto layer = points.net().layer("backbone");
  const std::int64_t count = points.size(1).constant().value();
  const PointCloud all{points, std::nullopt};
  const PointCloud half = set_abstraction("sa1", all, count / 2, 32, {32, 32, 64});
  const PointCloud quarter = set_abstraction("sa2", half, count / 4, 48, {64, 64, 128});
  const PointCloud eighth = set_abstraction("sa3", quarter, count / 8, 48, {128, 128, 128});
  PointCloud cloud = feature_propagation("fp3", quarter, eighth, {128, 128});
  cloud = feature_propagation("fp2", half, cloud, {128, 64});
  cloud = feature_propagation("fp1", all, cloud, {32, 32});
  return convolution("final", cloud.features.value(), 32, square(1));
}

/// As PyTorch 1.x computes it, with both inputs expanded to `pairs` first.
Tensor cosine_similarity(Tensor a, Tensor b, const Shape& pairs) {
  const Tensor product = sum(a * b, {1});
  const Tensor a_squared = sum(binary(Binary::multiply, a, a, pairs), {1});
  const Tensor b_squared = sum(binary(Binary::multiply, b, b, pairs), {1});
  const Tensor floored = unary(Unary::clamp_min, a_squared * b_squared, 1e-16);
  return product / unary_in_place(Unary::sqrt, floored);
}

/// Compares every template point with every search point. Four fifths of the memory goes here.
Tensor correlation(Tensor search, Tensor target, Tensor target_points) {
  const auto layer = search.net().layer("correlation");
  const auto block = search.net().block();
  const Shape pairs = {search.size(0), 32, kTemplatePoints, kSearchPoints};
  const Tensor rows = unsqueeze(target, 3);
  const Tensor columns = unsqueeze(search, 2);
  const Tensor position = permute(target_points, {0, 2, 1});

  const Tensor similarity = cosine_similarity(rows, columns, pairs);
  const Tensor best =
      view(max_along(detach(similarity), 2).indices, {search.size(0), kSearchPoints});
  const Tensor nearest = gather(concat({position, target}, 1), best, 2, 1);
  const Tensor local =
      shared_mlp("local", concat({pool_axis(similarity, 2), nearest, search}, 1), {32, 32});

  Tensor weight = convolution("weight.0", columns - rows, 32, square(1));
  weight = convolution("weight.3", leaky_relu(batch_norm("weight.1", weight)), 32, square(1));
  const Tensor weighted = unary(Unary::sigmoid, weight) * rows;
  const Tensor global =
      pool_axis(shared_mlp("global", concat({unsqueeze(position, 3), weighted}, 1), {32, 32}), 2);
  return convolution("fuse.1", conv_bn_relu("fuse.0", concat({local, global}, 1), 64), 64,
                     square(1));
}

Tensor foreground_mask(Tensor x) {
  const auto layer = x.net().layer("mask");
  x = leaky_relu(batch_norm("1", convolution("0", x, 64, square(1))));
  return unary(Unary::sigmoid, convolution("3", x, 1, square(1)));
}

/// Predicts the object's whole shape: (batch, 3, points).
Tensor completion(Tensor x) {
  const auto layer = x.net().layer("completion");
  x = view(conv_bn_relu("double", x, 128), {x.size(0), 64, kCompletedPoints});
  x = conv_bn_relu("reduce", x, 32);
  const Tensor summary = unsqueeze(pool_axis(x, 2), 2);
  const Tensor local = pool_axis(shared_mlp("local", edge_features(x, 4), {32, 32, 32}), 3);
  x = concat({local, shared_mlp("global", summary, {64, 64})}, 1);
  return convolution("points", relu(convolution("hidden", x, 128, square(1))), 3, square(1));
}

/// Voxelizes the features, and flattens the grid's depth into a bird's-eye view.
Tensor birds_eye_view(Tensor features, Tensor points) {
  Builder& net = features.net();
  const auto layer = net.layer("voxels");
  const Dim batch = features.size(0);
  const Dim cells = kGridDepth * kGridHeight * kGridWidth;
  const Tensor located = concat({permute(points, {0, 2, 1}), features}, 1);
  const Tensor cell = upload(net, {batch, kSearchPoints}, DType::i32, cells);
  Tensor x = scatter_add(located, cell, {batch, 67, cells}, 2, 1);
  x = permute(view(x, {batch, 67, kGridWidth, kGridHeight, kGridDepth}), {0, 1, 4, 3, 2});

  const Window halving = {.kernel = all_axes(3), .stride = {2, 1, 1}, .padding = all_axes(1)};
  x = conv_bn_relu("1", x, 64, halving);
  x = conv_bn_relu("2", x, 64, {.kernel = all_axes(3), .padding = {0, 1, 1}});
  x = conv_bn_relu("3", x, 64, halving);
  return pool_axis(conv_bn_relu("4", x, 128, {.kernel = {3, 1, 1}}), 2);
}

/// The target's heat map, its offset and its height.
Tensors detection_head(Tensor x) {
  const auto layer = x.net().layer("head");
  const Tensor fine = conv_bn_relu("fine", x, 128);
  x = conv_bn_relu("coarse.1", x, 128, square(3, 2, 1));
  x = conv_bn_relu("coarse.2", x, 128, square(3, 1, 1));
  x = conv_bn_relu("coarse.3", x, 128, square(3, 1, 1));
  x = conv_bn_relu("merge", concat({fine, conv_bn_relu("up", x, 128, enlarging(2))}, 1), 128);
  const auto branch = [&](std::string_view name, std::int64_t channels) {
    const auto inner = x.net().layer(name);
    return convolution("1", relu(convolution("0", x, 64, square(3, 1, 1))), channels, square(1));
  };
  return {branch("heat", 1), branch("offset", 3), branch("height", 1)};
}

/// Six matrices of points by points are alive at once: 96 MiB a sample.
Tensor chamfer_loss(Tensor predicted, Tensor wanted) {
  Builder& net = predicted.net();
  const auto layer = net.layer("chamfer");
  const Dim batch = predicted.size(0);
  const Tensor pp = matmul(predicted, predicted, {.left = true});
  const Tensor ww = matmul(wanted, wanted, {.left = true});
  const Tensor pw = matmul(predicted, wanted, {.left = true});

  const Dim cells = kCompletedPoints * kCompletedPoints;
  const Tensor diagonal = upload(net, {kCompletedPoints}, DType::i64, cells);
  const Tensor rows = unsqueeze(gather(view(pp, {batch, cells}), diagonal, 1), 2);
  const Tensor norms = rows + unsqueeze(gather(view(ww, {batch, cells}), diagonal, 1), 1);
  const Tensor distances = norms - pw * 2.0;
  net.hold({pp, ww, pw});

  const Tensor to_predicted = mean(min_along(distances, 1).values);
  return to_predicted + mean(min_along(distances, 2).values);
}

void define(Builder& net, Inputs& /*inputs*/, const Arguments& arguments) {
  const Dim batch = Dim::batch();
  const std::int64_t gpus = arguments.number("gpus");
  // DataParallel scatters the batch from the first card, and gathers the outputs back on it.
  const auto resized = [&](Tensor x, const Dim& count) {
    const auto layer = net.layer("data_parallel");
    return gpus == 1 ? x : window(x, 0, 0, count);
  };

  const Tensor all_targets = net.input({batch, kTemplatePoints, 3});
  const Tensor all_searches = net.input({batch, kSearchPoints, 3});
  Tensors wanted;
  if (net.training()) {
    for (const int channels : {1, 3, 1}) {
      wanted.push_back(net.input({batch, channels, kGridHeight, kGridWidth}));
    }
    wanted.push_back(net.input({batch, 3, kCompletedPoints}));
  }

  const Tensor target_points = resized(all_targets, ceil_divide(batch, gpus));
  const Tensor search_points = resized(all_searches, ceil_divide(batch, gpus));
  const Tensor target = backbone(target_points);
  const Tensor fused = correlation(backbone(search_points), target, target_points);
  const Tensor mask = foreground_mask(fused);
  const auto shape = net.training() ? std::optional(completion(mask * fused)) : std::nullopt;
  Tensors outputs = detection_head(birds_eye_view(fused, search_points));
  if (shape) outputs.push_back(*shape);
  for (Tensor& output : outputs) output = resized(output, batch);
  if (!net.training()) {
    net.set_results(outputs);
    return;
  }

  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  Tensor loss = chamfer_loss(outputs[3], wanted[3]);
  for (std::size_t i = 0; i < 3; ++i) {
    loss = loss + pointwise_loss(i == 0 ? Loss::logit_cross_entropy : Loss::smooth_l1, outputs[i],
                                 wanted[i]);
  }
  net.set_results({loss});
}

}  // namespace

Workload v2b() {
  return {.name = "v2b",
          .family = "pointcloud",
          .summary = "V2B Siamese point-cloud tracker with the Chamfer loss",
          .parameters = with_eager_parameters(
              {number("gpus", 1, 1, 64,
                      "cards that share the network's batch; the first has the whole loss")},
              {.optimizer = Optimizer::adam, .zero_grad = ZeroGrad::keep}),
          .define = define};
}

}  // namespace oombench::inline workloads
