// VGG-16 (Simonyan and Zisserman, 2014), with torchvision's layer names.

#include "workloads/networks/conv/vgg.hpp"

#include <string>
#include <utility>

#include "workloads/core/graph/layers.hpp"
#include "workloads/networks/conv/classifier.hpp"

namespace oombench::inline workloads {
namespace {

Tensor vgg_features(Tensor x) {
  const auto layer = x.net().layer("features");
  int index = 0;
  for (const auto& [channels, convolutions] :
       {std::pair{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    const auto block = x.net().block();
    for (int i = 0; i < convolutions; ++i) {
      x = relu(convolution(std::to_string(index), x, channels, square(3, 1, 1)));
      index += 2;  // The ReLU has a number too.
    }
    x = max_pool(std::to_string(index++), x, square(2, 2));
  }
  return x;
}

Tensor vgg_scores(Tensor images, std::int64_t classes) {
  const Tensor pooled = adaptive_average_pool("avgpool", vgg_features(images), 7);
  const auto layer = images.net().layer("classifier");
  Tensor x = dropout(relu(linear("0", flatten_features(pooled), 4096)));
  x = dropout(relu(linear("3", x, 4096)));
  x = linear("6", x, classes);
  x.net().hold({pooled});
  return x;
}

}  // namespace

Workload vgg16() { return image_classification("vgg16", "VGG-16 on ImageNet crops", vgg_scores); }

}  // namespace oombench::inline workloads
