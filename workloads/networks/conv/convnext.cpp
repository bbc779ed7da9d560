// ConvNeXt-T (Liu et al., 2022), as torchvision defines it. Its first norm permutes the maps, and
// from there on they are channels-last. Between convolutions they are (batch, pixels, channels).

#include "workloads/networks/conv/convnext.hpp"

#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/networks/conv/classifier.hpp"

namespace oombench::inline workloads {
namespace {

Tensor as_pixels(Tensor maps) {
  return view(maps, {maps.size(0), maps.size(2) * maps.size(3), maps.size(1)});
}

Tensor norm_of_maps(std::string_view name, Tensor maps) {
  return view(layer_norm(name, as_pixels(maps)), maps.shape());
}

/// With `drops`, whole samples skip the block at random while it trains.
Tensor convnext_block(Tensor x, bool drops) {
  Builder& net = x.net();
  const auto block = net.block();
  const std::int64_t width = x.size(1).constant().value();
  Window depthwise = square(7, 1, 3);
  depthwise.groups = static_cast<int>(width);

  const Tensor scale = net.weight("layer_scale", {width});
  Tensor y = layer_norm("block.2", as_pixels(convolution("block.0", x, width, depthwise)));
  y = linear("block.5", unary(Unary::gelu, linear("block.3", y, 4 * width)), width);
  y = scale * y;
  if (drops && net.training()) y = y * upload(net, {x.size(0), 1, 1});
  return add_in_place(view(y, x.shape()), x);
}

Tensor convnext_features(Tensor images) {
  Builder& net = images.net();
  const auto layer = net.layer("features");
  Tensor x = norm_of_maps("0.1", convolution("0.0", images, 96, square(4, 4)));
  for (int stage = 0; stage < 4; ++stage) {
    if (stage > 0) {
      const auto halving = net.layer(std::to_string(2 * stage));
      const Tensor larger = x;
      x = convolution("1", norm_of_maps("0", x), std::int64_t{96} << stage, square(2, 2));
      net.hold({larger});
    }
    const Tensor stage_input = x;
    for (int index = 0; index < (stage == 2 ? 9 : 3); ++index) {
      const auto numbered = net.layer(std::to_string(2 * stage + 1) + "." + std::to_string(index));
      x = convnext_block(x, stage + index > 0);
    }
    net.hold({stage_input});
  }
  return x;
}

Tensor convnext_scores(Tensor images, std::int64_t classes) {
  const Tensor pooled = adaptive_average_pool("avgpool", convnext_features(images), 1);
  return linear("classifier.2", layer_norm("classifier.0", flatten_features(pooled)), classes);
}

}  // namespace

Workload convnext_tiny() {
  Workload workload =
      image_classification("convnext-tiny", "ConvNeXt-T on ImageNet crops", convnext_scores);
  workload.layout = Layout::channels_last;
  return workload;
}

}  // namespace oombench::inline workloads
