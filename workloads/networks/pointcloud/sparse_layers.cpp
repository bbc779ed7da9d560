#include "workloads/networks/pointcloud/sparse_layers.hpp"

#include "workloads/core/definition/extents.hpp"

namespace oombench::inline workloads {
namespace {

Tensor words(Builder& net, const Dim& count) { return full(net, {count}, DType::i32, 0); }

/// A scanned surface fills about a third of a voxel's neighbours. That changes only the work.
Tensor pairs_into(Builder& net, const Dim& voxels, const Shape& shape) {
  return upload(net, shape, DType::i32, 3 * voxels);
}

}  // namespace

VoxelCounts draw_voxel_counts(Inputs& inputs, const Arguments& arguments, Distribution counted) {
  if (arguments.image_sizes) counted = *arguments.image_sizes;
  const std::vector<Dim> frame = inputs.draw(std::move(counted));
  VoxelCounts counts;
  std::transform(frame.begin(), frame.end(), counts.begin(), sum_over_samples);
  return counts;
}

Neighbourhood submanifold(Builder& net, const Dim& voxels) {
  constexpr std::int64_t kTaps = 27;
  const auto layer = net.layer("indices");
  const Tensor pairs = pairs_into(net, voxels, {2 * kTaps, voxels});
  const Tensors temporaries = {words(net, kTaps), words(net, 4 * voxels)};
  net.hold_for_step({pairs, words(net, voxels), words(net, voxels)});  // With a mask and an order.
  net.hold({words(net, 2 * voxels)});                                  // For the sort.
  net.hold(temporaries);
  return {kTaps, pairs, pairs};
}

Neighbourhood halving(Builder& net, const Dim& from, const Dim& to, std::int64_t grid_cells,
                      const Halving& kernel) {
  const auto layer = net.layer("indices");
  const Dim key_words = 1 + min(Dim::batch() * grid_cells / (std::int64_t{1} << 31), 1);
  const Dim candidates = (kernel.taps * from + 1) * key_words;
  const Tensor reversed = pairs_into(net, to, {kernel.taps, from});
  Tensors temporaries = {words(net, kernel.taps), words(net, candidates)};
  if (kernel.reach > 0) {
    temporaries.push_back(words(net, from * kernel.reach * 11 / 10 * (key_words + 1)));
    temporaries.push_back(words(net, candidates));
  } else {
    // That torch.unique takes three more such buffers is an estimate.
    net.hold({words(net, candidates), words(net, candidates), words(net, candidates)});
  }
  const Tensor coordinates = words(net, 4 * to);
  const Tensor pairs = pairs_into(net, from, {kernel.taps, to});
  net.hold_for_step({reversed, coordinates, pairs, words(net, to), words(net, from)});  // Masks.
  if (kernel.reach == 0) temporaries.push_back(words(net, 4 * to));
  net.hold_for_step({words(net, to), words(net, from)});  // Orders.
  net.hold({words(net, 2 * max(from, to))});
  net.hold(temporaries);
  return {kernel.taps, pairs, reversed};
}

Tensor SparseLayers::plain(std::string_view name, Tensor x, std::int64_t channels,
                           const Neighbourhood& voxels) const {
  const auto layer = x.net().layer(name);
  const auto block = x.net().block();
  const Tensor y =
      batch_norm("bn", sparse_convolution("conv", x, channels, voxels.taps, voxels.pairs));
  x.net().hold({x});
  return relu_is_in_place ? relu(y) : unary(Unary::relu, y);
}

Tensor SparseLayers::residual(std::string_view name, Tensor x, std::int64_t channels,
                              const Neighbourhood& voxels) const {
  Builder& net = x.net();
  const auto layer = net.layer(name);
  const auto block = net.block();
  const auto convolved = [&](const std::string& number, Tensor input) {
    Tensor y = sparse_convolution("conv" + number, input, channels, voxels.taps, voxels.pairs);
    if (bias_in_blocks == Bias::yes)
      y = add_in_place(y, net.weight("conv" + number + ".bias", {channels}));
    return batch_norm("bn" + number, y);
  };
  const auto rectified = [&](Tensor y) {
    return relu_is_in_place ? relu(y) : unary(Unary::relu, y);
  };
  const Tensor y = convolved("2", rectified(convolved("1", x)));
  Tensor shortcut = x;
  if (x.size(1) != channels) {
    shortcut = matmul(x, net.weight("downsample.conv.weight", {x.size(1), channels}));
    shortcut = batch_norm("downsample.bn", shortcut);
  }
  const Tensor output = rectified(y + shortcut);
  net.hold({x, shortcut});
  return output;
}

std::vector<std::string> sparse_notes(const Arguments& arguments, const std::string& gap,
                                      const std::string& frames) {
  if (arguments.values.contains(image_sizes_parameter().key)) return {gap};
  return {gap, "Its voxel counts rest on " + frames + "; -p sizes=FILE takes your own."};
}

}  // namespace oombench::inline workloads
