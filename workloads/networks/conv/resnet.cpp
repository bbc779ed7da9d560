// ResNet v1.5 (He et al., 2015), with torchvision's layer names.

#include "workloads/networks/conv/resnet.hpp"

#include <string>

#include "workloads/networks/conv/classifier.hpp"

namespace oombench::inline workloads {
namespace {

Tensor stem(const ResNet& model, Tensor x) {
  const auto frozen = x.net().frozen(model.frozen_parts > 0);
  x = relu(model.norm("bn1", convolution("conv1", x, 64, square(7, 2, 3), Bias::no)));
  return max_pool("maxpool", x, square(3, 2, 1));
}

Tensor basic_branch(const ResNet& model, Tensor x, std::int64_t width, int stride) {
  x = relu(model.norm("bn1", convolution("conv1", x, width, square(3, stride, 1), Bias::no)));
  return model.norm("bn2", convolution("conv2", x, width, square(3, 1, 1), Bias::no));
}

Tensor bottleneck_branch(const ResNet& model, Tensor x, std::int64_t width, int stride) {
  x = relu(model.norm("bn1", convolution("conv1", x, width, square(1), Bias::no)));
  x = relu(model.norm("bn2", convolution("conv2", x, width, square(3, stride, 1), Bias::no)));
  return model.norm("bn3", convolution("conv3", x, 4 * width, square(1), Bias::no));
}

Tensor residual_block(const ResNet& model, Tensor x, std::int64_t width, int stride) {
  const auto block = x.net().block();
  const auto branch = model.block == ResNet::Block::basic ? basic_branch : bottleneck_branch;
  Tensor y = branch(model, x, width, stride);
  Tensor shortcut = x;
  if (stride != 1 || x.size(1) != y.size(1)) {
    const std::int64_t channels = y.size(1).constant().value();
    shortcut = convolution("downsample.0", x, channels, square(1, stride), Bias::no);
    shortcut = model.norm("downsample.1", shortcut);
  }
  y = relu(add_in_place(y, shortcut));
  x.net().hold({x});
  return y;
}

Workload resnet_of_depth(const std::string& depth, const ResNet& model) {
  const auto classify = [model](Tensor images, std::int64_t classes) {
    const Tensor pooled = adaptive_average_pool("avgpool", model.stages(images).back(), 1);
    return linear("fc", flatten_features(pooled), classes);
  };
  return image_classification("resnet" + depth, "ResNet-" + depth + " on ImageNet crops", classify);
}

}  // namespace

Tensors ResNet::stages(Tensor images) const {
  Builder& net = images.net();
  Tensors outputs;
  Tensor x = stem(*this, images);
  for (int stage = 0; stage < 4; ++stage) {
    const auto frozen = net.frozen(frozen_parts > stage + 1);
    const Tensor stage_input = x;
    for (int index = 0; index < blocks.at(stage); ++index) {
      const auto layer =
          net.layer("layer" + std::to_string(stage + 1) + "." + std::to_string(index));
      x = residual_block(*this, x, std::int64_t{64} << stage, stage > 0 && index == 0 ? 2 : 1);
    }
    net.hold({stage_input});
    outputs.push_back(x);
  }
  return outputs;
}

Workload resnet18() { return resnet_of_depth("18", {{2, 2, 2, 2}, ResNet::Block::basic}); }
Workload resnet50() { return resnet_of_depth("50", {{3, 4, 6, 3}}); }
Workload resnet101() { return resnet_of_depth("101", {{3, 4, 23, 3}}); }
Workload resnet152() { return resnet_of_depth("152", {{3, 8, 36, 3}}); }

}  // namespace oombench::inline workloads
