// MinkUNet-34 (Choy et al., 2019), as mmdetection3d trains it with spconv to segment SemanticKITTI.

#include "workloads/networks/pointcloud/minkunet.hpp"

#include <string>

#include "workloads/core/inputs/voxels.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/pointcloud/sparse_layers.hpp"

namespace oombench::inline workloads {
namespace {

constexpr SparseLayers kMinkLayers = {.relu_is_in_place = true};
constexpr std::int64_t kPointsInAScan = 125'000;
/// A scan is not cropped, so its grid is as large as its farthest points make it. This is the mean.
constexpr std::int64_t kCellsAroundAScan = 2'000'000'000;

struct MinkLevel {
  std::int64_t width;
  int blocks;
  std::int64_t decoded_width;  ///< Of the level above, on the way back.
};
constexpr std::array<MinkLevel, 4> kMinkLevels = {
    {{32, 2, 96}, {64, 3, 96}, {128, 4, 128}, {256, 6, 256}}};

/// Goes down from `level`, whose voxels are `same`, and comes back to it.
Tensor descend(int level, Tensor skip, const Neighbourhood& same, const VoxelCounts& voxels) {
  Builder& net = skip.net();
  if (level == std::ssize(kMinkLevels)) return skip;
  const MinkLevel& next = kMinkLevels.at(level);
  const std::string encoder = "encoder." + std::to_string(level) + ".";
  const Neighbourhood down = halving(net, voxels.at(level), voxels.at(level + 1),
                                     kCellsAroundAScan >> (3 * level), {.taps = 8, .reach = 1});
  Tensor x = kMinkLayers.plain(encoder + "0", skip, skip.size(1).constant().value(), down);
  const Neighbourhood below = submanifold(net, voxels.at(level + 1));
  for (int block = 1; block <= next.blocks; ++block)
    x = kMinkLayers.residual(encoder + std::to_string(block), x, next.width, below);

  const Tensor deeper = descend(level + 1, x, below, voxels);
  const auto layer = net.layer("decoder." + std::to_string(3 - level));
  x = kMinkLayers.plain("0", deeper, next.decoded_width, down.inverse());
  x = concat_with_shared_gradient({x, skip}, 1);
  x = kMinkLayers.residual("1", x, next.decoded_width, same);
  x = kMinkLayers.residual("2", x, next.decoded_width, same);
  net.hold({deeper, skip});
  return x;
}

void define_minkunet(Builder& net, Inputs& inputs, const Arguments& arguments) {
  const std::int64_t classes = arguments.number("classes");
  const VoxelCounts voxels =
      draw_voxel_counts(inputs, arguments, whole_scan_voxel_counts(net.training()));
  Tensor x = net.input({voxels[0], 4});
  net.input({voxels[0], 4}, DType::i32);
  net.input({Dim::batch() * kPointsInAScan, 4});
  net.input({Dim::batch() * kPointsInAScan, 2}, DType::i64);  // Each point's label and voxel.
  const Tensor labels = net.input({voxels[0]}, DType::i64, classes);

  const auto layer = net.layer("backbone");
  const Neighbourhood same = submanifold(net, voxels[0]);
  x = kMinkLayers.plain("conv_input.1", kMinkLayers.plain("conv_input.0", x, 32, same), 32, same);
  const Tensor scores = linear("conv_seg", descend(0, x, same, voxels), classes);
  if (!net.training()) return net.set_results({scores});
  const auto phase = net.phase(Phase::loss);
  net.set_results({cross_entropy(scores, labels)});
}

std::vector<std::string> minkunet_notes(const Arguments& arguments) {
  return sparse_notes(arguments,
                      "Likely too low: batch 2 takes 4.9 GiB, where mmdetection3d publishes 10.5.",
                      "18 scans");
}

}  // namespace

Workload minkunet() {
  return {.name = "minkunet",
          .family = "pointcloud",
          .summary = "MinkUNet-34 segmenting whole lidar scans; every level's size varies",
          .parameters = with_eager_parameters(
              {number("classes", 19, 2, 1000, "classes that a voxel can have")},
              {.optimizer = Optimizer::adamw}),
          .define = define_minkunet,
          .takes_image_sizes = true,
          .size_columns = voxel_columns(),
          .notes_for = minkunet_notes};
}

}  // namespace oombench::inline workloads
