#include "workloads/networks/pointcloud/point_layers.hpp"

#include <string>

namespace oombench::inline workloads {

Tensor shared_mlp(std::string_view name, Tensor x, const Widths& widths, double slope) {
  const auto layer = x.net().layer(name);
  const Tensor input = x;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const auto inner = x.net().layer(std::to_string(i));
    x = batch_norm("bn", convolution("conv", x, widths[i], square(1), Bias::no));
    x = unary_in_place(slope == 0 ? Unary::relu : Unary::leaky_relu, x, slope);
  }
  x.net().hold({input});
  return x;
}

Tensor pool_axis(Tensor x, int axis) {
  Window whole_axis;
  whole_axis.kernel.at(axis - 2) = static_cast<int>(x.size(axis).constant().value());
  whole_axis.stride = whole_axis.kernel;
  return squeeze(max_pool("pool", x, whole_axis), axis);
}

PointCloud set_abstraction(std::string_view name, const PointCloud& cloud, std::int64_t centres,
                           int neighbour_count, const Widths& widths) {
  const auto layer = cloud.points.net().layer(name);
  const auto block = cloud.points.net().block();
  const Tensor chosen = gather(cloud.points, farthest_points(cloud.points, centres), 1, 1);
  const Tensor near = neighbours(chosen, cloud.points, neighbour_count).indices;
  const Tensor around = gather(permute(cloud.points, {0, 2, 1}), near, 2, 1);
  Tensor grouped = around - unsqueeze(permute(chosen, {0, 2, 1}), 3);
  if (cloud.features) grouped = concat({grouped, gather(*cloud.features, near, 2, 1)}, 1);
  return {chosen, pool_axis(shared_mlp("mlp", grouped, widths), 3)};
}

PointCloud feature_propagation(std::string_view name, const PointCloud& fine,
                               const PointCloud& coarse, const Widths& widths) {
  const auto layer = fine.points.net().layer(name);
  const auto block = fine.points.net().block();
  const Indexed near = neighbours(fine.points, coarse.points, 3);
  const Tensor closeness = unary(Unary::rsqrt, near.values + 1e-8);
  const Tensor weights = unsqueeze(closeness / sum(closeness, {2}), 1);
  Tensor mixed =
      squeeze(sum(gather(coarse.features.value(), near.indices, 2, 1) * weights, {3}), 3);
  if (fine.features) mixed = concat({mixed, *fine.features}, 1);
  return {fine.points, shared_mlp("mlp", mixed, widths)};
}

Tensor edge_features(Tensor features, int k) {
  Builder& net = features.net();
  const auto layer = net.layer("graph");
  const Tensor x = detach(features);
  const Tensor products = matmul(x, x, {.left = true}) * 2.0;
  const Tensor norms = sum(unary(Unary::square, x), {1});
  const Tensor column = view(norms, {x.size(0), x.size(2), 1});
  const Tensor near = top_k(products - norms - column, k).indices;
  net.hold({products});

  const Tensor others = gather(features, near, 2, 1);
  const Tensor own = repeat(unsqueeze(features, 3), others.shape());
  return concat({others - own, own}, 1);
}

Tensor segment_points(Tensor features, std::int64_t classes) {
  Builder& net = features.net();
  if (net.training()) {
    const auto layer = net.layer("dropout");
    features = dropout(features);
  }
  const Tensor scores = convolution("conv_seg", features, classes, square(1));
  if (!net.training()) return scores;

  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  const Dim count = scores.size(0) * scores.size(2);
  const Tensor labels = upload(net, {count}, DType::i64, classes);
  return cross_entropy(view(permute(scores, {0, 2, 1}), {count, classes}), labels);
}

}  // namespace oombench::inline workloads
