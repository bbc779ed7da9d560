// CenterPoint (Yin et al., 2021), as OpenPCDet trains it on nuScenes with voxels of 0.075 m.

#include "workloads/networks/pointcloud/centerpoint.hpp"

#include <string>

#include "workloads/core/inputs/voxels.hpp"
#include "workloads/networks/pointcloud/voxel_detector.hpp"

namespace oombench::inline workloads {
namespace {

constexpr VoxelGrid kNuScenesGrid = {1440, 1440};
constexpr std::int64_t kPointsInTenSweeps = 271'156;
constexpr std::int64_t kBoxSlots = 500;
constexpr std::array<int, 6> kClassesByGroup = {1, 2, 2, 1, 2, 2};

Tensor centerpoint_backbone(Tensor x, const VoxelCounts& voxels) {
  Builder& net = x.net();
  const SparseLayers layers{.bias_in_blocks = Bias::yes};
  for (int level = 0; level < 4; ++level) {
    const auto layer = net.layer("backbone_3d.conv" + std::to_string(level + 1));
    const std::int64_t width = 16 << level;
    // The first convolution does not share its indices with the blocks that follow it.
    x = layers.plain("0", x, width,
                     level == 0 ? submanifold(net, voxels[0])
                                : halving(net, voxels.at(level - 1), voxels.at(level),
                                          kNuScenesGrid.cells(level - 1)));
    const Neighbourhood same = submanifold(net, voxels.at(level));
    x = layers.residual("2", layers.residual("1", x, width, same), width, same);
    net.hold_for_step({x});
  }
  return x;
}

Tensor hidden_layer(std::string_view name, Tensor x) {
  const auto layer = x.net().layer(name);
  return unary(Unary::relu, batch_norm("bn", convolution("conv", x, 64, square(3, 1, 1))));
}

/// The five maps that describe a box, and then the heat map.
Tensors group_head(Tensor x, int classes) {
  const auto block = x.net().block();
  Tensors maps;
  for (const auto& [name, channels] : {std::pair{"center", 2},
                                       {"center_z", 1},
                                       {"dim", 3},
                                       {"rot", 2},
                                       {"vel", 2},
                                       {"hm", classes}}) {
    const auto layer = x.net().layer(name);
    maps.push_back(convolution("1", hidden_layer("0", x), channels, square(3, 1, 1)));
  }
  x.net().hold_for_step(maps);
  return maps;
}

Tensor heat_loss(Tensor logits) {
  const Tensor wanted = upload(logits.net(), logits.shape());
  const Tensor chance = unary(Unary::clamp_min, unary(Unary::sigmoid, logits), 1e-4);
  const auto focal = [&](Tensor right, Tensor wrong) {
    const Tensor surprise = unary(Unary::log, right);
    const Tensor weighted = surprise * unary(Unary::square, wrong);
    return mean(weighted * (wanted * -1.0));
  };
  const Tensor missed = chance * -1.0 + 1.0001;
  const Tensor of_centres = focal(chance, missed);
  return of_centres + focal(missed, chance);
}

Tensor group_loss(const Tensors& maps) {
  Builder& net = maps[0].net();
  const auto phase = net.phase(Phase::loss);
  const Tensor loss = heat_loss(maps.back());
  const Tensor joined = permute(concat({maps.begin(), maps.end() - 1}, 1), {0, 2, 3, 1});
  const Dim cells = joined.size(1) * joined.size(2);
  const Tensor centres = upload(net, {Dim::batch(), kBoxSlots}, DType::i64, cells);
  const Tensor boxes = gather(view(joined, {Dim::batch(), cells, joined.size(3)}), centres, 1, 1);
  net.hold_for_step({joined});  // torch.gather saves it.
  return loss + pointwise_loss(Loss::smooth_l1, boxes, upload(net, boxes.shape()));
}

void define_centerpoint(Builder& net, Inputs& inputs, const Arguments& arguments) {
  const VoxelCounts voxels = draw_voxel_counts(inputs, arguments, nuscenes_voxel_counts());
  const Tensor sparse =
      centerpoint_backbone(voxel_features(net, voxels[0], kPointsInTenSweeps, 10, 5), voxels);
  const Tensor features = bird_eye_features(sparse, voxels, kNuScenesGrid);

  const auto layer = net.layer("dense_head");
  const Tensor shared = hidden_layer("shared_conv", features);
  std::vector<Tensors> groups;
  Tensors results;
  for (const int classes : kClassesByGroup) {
    const auto group = net.layer("heads_list." + std::to_string(groups.size()));
    results.push_back(groups.emplace_back(group_head(shared, classes)).back());
  }
  if (!net.training()) return net.set_results(results);
  const auto losses = net.layer("loss");
  Tensor loss = group_loss(groups[0]);
  for (std::size_t i = 1; i < groups.size(); ++i) loss = loss + group_loss(groups[i]);
  net.set_results({loss});
}

std::vector<std::string> centerpoint_notes(const Arguments& arguments) {
  return sparse_notes(arguments,
                      "Likely too low: batch 4 takes 7.4 GiB, where mmdetection3d publishes 8.2.",
                      "two frames");
}

}  // namespace

Workload centerpoint() {
  return {.name = "centerpoint",
          .family = "pointcloud",
          .summary = "CenterPoint on nuScenes, with sparse convolutions; every level's size varies",
          .parameters = voxel_detector_parameters(),
          .define = define_centerpoint,
          .takes_image_sizes = true,
          .size_columns = voxel_columns(),
          .notes_for = centerpoint_notes};
}

}  // namespace oombench::inline workloads
