#include "workloads/networks/pointcloud/voxel_detector.hpp"

#include <string>

#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {
namespace {

/// The two layers of voxels, side by side as channels.
Tensor dense_map(Tensor x, const Dim& height, const Dim& width) {
  Builder& net = x.net();
  const auto layer = net.layer("dense");
  const Dim cells = 2 * height * width;
  const Tensor places = upload(net, {x.size(0), 4}, DType::i64, Dim::batch() * cells);
  const Tensor grid = put(zeros_like(x, {Dim::batch() * cells, x.size(1)}), x,
                          narrow(view(places, {4 * x.size(0)}), 0, x.size(0)));
  const Tensor channels_first = permute(view(grid, {Dim::batch(), cells, x.size(1)}), {0, 2, 1});
  return view(channels_first, {Dim::batch(), 2 * x.size(1), height, width});
}

Tensor dense_layer(std::string_view name, Tensor x, std::int64_t channels, const Window& window) {
  const auto layer = x.net().layer(name);
  return unary(Unary::relu, batch_norm("bn", convolution("conv", x, channels, window, Bias::no)));
}

/// It begins with a copy of its input, which has a border of zeros.
Tensor dense_stage(Tensor x, std::int64_t channels, int stride) {
  const auto block = x.net().block();
  const Shape padded = {x.size(0), x.size(1), x.size(2) + 2, x.size(3) + 2};
  const Tensor lines = view(x, {x.size(0), x.size(1), x.size(2) * x.size(3)});
  x = view(window(lines, 2, 0, padded[2] * padded[3]), padded);
  x = dense_layer("0", x, channels, square(3, stride));
  for (int i = 1; i < 6; ++i) x = dense_layer(std::to_string(i), x, channels, square(3, 1, 1));
  return x;
}

}  // namespace

Tensor voxel_features(Builder& net, const Dim& voxels, std::int64_t points_per_frame,
                      std::int64_t points_per_voxel, std::int64_t features) {
  const Tensor points = net.input({voxels, points_per_voxel, features});
  net.input({Dim::batch() * points_per_frame, features + 1});
  const Tensor coordinates = net.input({voxels, 4});
  net.input({voxels});
  const auto layer = net.layer("vfe");
  const Tensor means = squeeze(sum(points, {1}), 1) * (1 / static_cast<double>(points_per_voxel));
  net.hold_for_step({means, convert(coordinates, DType::i32)});
  return means;
}

Tensor bird_eye_features(Tensor x, const VoxelCounts& voxels, const VoxelGrid& grid) {
  Builder& net = x.net();
  const Neighbourhood upright = halving(net, voxels[3], voxels[4], grid.cells(3), {.taps = 3});
  const Tensor encoded = SparseLayers().plain("backbone_3d.conv_out", x, 128, upright);
  x = dense_map(encoded, grid.height / 8, grid.width / 8);
  net.hold_for_step({encoded, x});

  Tensors enlarged;
  for (int stage = 0; stage < 2; ++stage) {
    const auto layer = net.layer("backbone_2d." + std::to_string(stage));
    x = dense_stage(x, std::int64_t{128} << stage, stage + 1);
    enlarged.push_back(dense_layer("deblock", x, 256, enlarging(stage + 1)));
  }
  const auto layer = net.layer("backbone_2d");
  const Tensor joined = concat_with_shared_gradient(enlarged, 1);
  net.hold_for_step({joined});
  return joined;
}

std::vector<Parameter> voxel_detector_parameters() {
  return with_eager_parameters({}, {.optimizer = Optimizer::adamw});
}

}  // namespace oombench::inline workloads
