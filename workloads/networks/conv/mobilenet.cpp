// MobileNetV2 (Sandler et al., 2018), with torchvision's layer names.

#include "workloads/networks/conv/mobilenet.hpp"

#include <array>
#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/networks/conv/classifier.hpp"

namespace oombench::inline workloads {
namespace {

struct MobileNetStage {
  std::int64_t expansion;
  std::int64_t channels;
  int blocks;
  int stride;
};

constexpr std::array<MobileNetStage, 7> kMobileNetStages = {{
    {1, 16, 1, 1},
    {6, 24, 2, 2},
    {6, 32, 3, 2},
    {6, 64, 4, 2},
    {6, 96, 3, 1},
    {6, 160, 3, 2},
    {6, 320, 1, 1},
}};

Tensor conv_bn_relu6(int index, Tensor x, std::int64_t channels, const Window& window) {
  const auto layer = x.net().layer(std::to_string(index));
  const Tensor y = relu6(batch_norm("1", convolution("0", x, channels, window, Bias::no)));
  x.net().hold({x});
  return y;
}

Tensor inverted_residual(Tensor x, const MobileNetStage& stage, int stride) {
  const auto layer = x.net().layer("conv");
  const auto block = x.net().block();
  const std::int64_t hidden = x.size(1).constant().value() * stage.expansion;
  Window depthwise = square(3, stride, 1);
  depthwise.groups = static_cast<int>(hidden);

  int index = 0;
  Tensor y = stage.expansion == 1 ? x : conv_bn_relu6(index++, x, hidden, square(1));
  y = conv_bn_relu6(index, y, hidden, depthwise);
  y = convolution(std::to_string(index + 1), y, stage.channels, square(1), Bias::no);
  y = batch_norm(std::to_string(index + 2), y);
  x.net().hold({x});
  return stride == 1 && x.size(1) == stage.channels ? x + y : y;
}

Tensor mobilenet_features(Tensor x) {
  const auto layer = x.net().layer("features");
  int index = 0;
  x = conv_bn_relu6(index++, x, 32, square(3, 2, 1));
  for (const MobileNetStage& stage : kMobileNetStages) {
    for (int block = 0; block < stage.blocks; ++block) {
      const auto numbered = x.net().layer(std::to_string(index++));
      x = inverted_residual(x, stage, block == 0 ? stage.stride : 1);
    }
  }
  return conv_bn_relu6(index, x, 1280, square(1));
}

Tensor mobilenet_scores(Tensor images, std::int64_t classes) {
  const Tensor pooled = adaptive_average_pool("avgpool", mobilenet_features(images), 1);
  const auto layer = images.net().layer("classifier");
  const Tensor scores = linear("1", dropout(flatten_features(pooled)), classes);
  images.net().hold({pooled});
  return scores;
}

}  // namespace

Workload mobilenet_v2() {
  return image_classification("mobilenet-v2", "MobileNetV2 on ImageNet crops", mobilenet_scores);
}

}  // namespace oombench::inline workloads
