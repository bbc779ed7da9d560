// nnU-Net's 3-D U-Net (Isensee et al., 2021), as MONAI's DynUNet defines it: six levels, instance
// norm, and no deep supervision. It is trained with cross entropy.

#include "workloads/networks/conv/unet3d.hpp"

#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {
namespace {

constexpr int kDeepestLevel = 5;

class UNet {
 public:
  explicit UNet(bool is_channels_last) : is_channels_last_(is_channels_last) {}

  /// This level and all below it.
  [[nodiscard]] Tensor level(int depth, Tensor x) const {
    Builder& net = x.net();
    const std::string number = std::to_string(depth);
    const std::int64_t width = std::min(32 << depth, 320);
    const Tensor skip = two_convolutions("down." + number, x, width, depth == 0 ? 1 : 2);
    if (depth == kDeepestLevel) return skip;

    const Tensor deeper = level(depth + 1, skip);
    const auto layer = net.layer("up." + number);
    const Tensor enlarged = convolution("transp_conv", deeper, width, enlarging(2), Bias::no);
    const Tensor joined = concat_with_shared_gradient({enlarged, skip}, 1);
    const Tensor y = two_convolutions("conv_block", joined, width, 1);
    net.hold({joined, deeper, skip});
    return y;
  }

 private:
  /// Instance norm takes its channels first, so with channels last its maps are copied both ways.
  [[nodiscard]] Tensor normalized(std::string_view name, Tensor x) const {
    const Tensor normal = instance_norm(name, is_channels_last_ ? convert(x, x.type()) : x);
    const Tensor y = unary_in_place_on_view(Unary::leaky_relu, normal, 0.01);
    return is_channels_last_ ? strided(y) : y;
  }

  [[nodiscard]] Tensor two_convolutions(std::string_view name, Tensor x, std::int64_t width,
                                        int stride) const {
    const auto layer = x.net().layer(name);
    const auto block = x.net().block();
    x = normalized("norm1", convolution("conv1", x, width, square(3, stride, 1), Bias::no));
    return normalized("norm2", convolution("conv2", x, width, square(3, 1, 1), Bias::no));
  }

  bool is_channels_last_;
};

void define_unet3d(Builder& net, Inputs& /*inputs*/, const Arguments& arguments) {
  const Dim side = ceil_divide(arguments.number("size"), 32) * 32;
  const std::int64_t classes = arguments.number("classes");
  const Dim voxels = Dim::batch() * side * side * side;
  const Tensor volumes = net.input({Dim::batch(), 1, side, side, side});
  const auto labels =
      net.training() ? std::optional(net.input({voxels}, DType::i64, classes)) : std::nullopt;

  const Tensor features = UNet(arguments.word("layout") != "nchw").level(0, volumes);
  const Tensor scores = convolution("output_block", features, classes, square(1));
  if (!labels) return net.set_results({scores});
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  net.set_results({cross_entropy(view(scores, {voxels, classes}), *labels)});
  net.hold({scores});
}

}  // namespace

Workload unet3d() {
  return {.name = "unet3d",
          .family = "conv",
          .summary = "nnU-Net's 3-D U-Net segmenting cubes of a scan",
          .parameters = with_eager_parameters(
              {number("size", 128, 64, 1024, "side of the cube, rounded up to a multiple of 32"),
               number("classes", 4, 2, 1000, "classes that a voxel can have")},
              // Importing MONAI asks for this workspace.
              {.blas_workspace_bytes = 32 << 20}),
          .define = define_unet3d,
          .input_cap = "size"};
}

}  // namespace oombench::inline workloads
