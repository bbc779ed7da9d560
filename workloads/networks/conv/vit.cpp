// ViT-B/16 (Dosovitskiy et al., 2021), as torchvision defines it. nn.MultiheadAttention puts the
// tokens first, so much of what passes between its blocks is strided, and is copied to be read.

#include "workloads/networks/conv/vit.hpp"

#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/networks/conv/classifier.hpp"

namespace oombench::inline workloads {
namespace {

constexpr std::int64_t kPatchSide = 16;
constexpr std::int64_t kTokenWidth = 768;
constexpr std::int64_t kHeads = 12;

Tensor self_attention(Tensor x) {
  Builder& net = x.net();
  const auto layer = net.layer("self_attention");
  const Dim rows = x.size(0) * x.size(1);
  const Tensor projected = linear("in_proj", convert(x, x.type()), 3 * kTokenWidth);
  const Tensor packed = permute(view(projected, {rows, 3, kTokenWidth}), {1, 0, 2});
  const auto part = [&] {
    return view(narrow(packed, 0, 1), {x.size(0) * kHeads, x.size(1), kTokenWidth / kHeads});
  };
  const Tensor queries = part();
  const Tensor keys = part();
  const Tensor mixed = attention(queries, keys, part(), true);
  const Tensor y = linear("out_proj", view(mixed, x.shape()), kTokenWidth);
  net.hold({x, packed});
  return with_copied_gradient(y);
}

Tensor encoder_block(Tensor input) {
  Builder& net = input.net();
  const auto block = net.block();
  const Tensor x = strided(self_attention(layer_norm("ln_1", input)) + input);
  const Tensor normal = layer_norm("ln_2", x);
  const Tensor hidden = unary(Unary::gelu, linear("mlp.0", normal, 4 * kTokenWidth));
  const Tensor y = linear("mlp.3", hidden, kTokenWidth);
  net.hold({normal});
  const Tensor output = strided(x + y);
  net.hold({input});
  return output;
}

Tensor vit_scores(Tensor images, std::int64_t classes) {
  Builder& net = images.net();
  const Dim batch = images.size(0);
  const Tensor class_token = net.weight("class_token", {1, 1, kTokenWidth});
  const Tensor patches = convolution("conv_proj", images, kTokenWidth, square(16, kPatchSide));
  const Dim count = patches.size(2) * patches.size(3);
  const Tensor tokens = concat({class_token, view(patches, {batch, count, kTokenWidth})}, 1);

  const Tensor placed = tokens + net.weight("encoder.pos_embedding", {1, count + 1, kTokenWidth});
  Tensor x = placed;
  for (int index = 0; index < 12; ++index) {
    const auto layer = net.layer("encoder.layers.encoder_layer_" + std::to_string(index));
    x = encoder_block(x);
  }
  x = layer_norm("encoder.ln", x);
  net.hold({tokens, placed});
  return linear("heads.head", view(narrow(x, 1, 1), {batch, kTokenWidth}), classes);
}

}  // namespace

Workload vit_b_16() {
  Workload workload = image_classification(
      "vit-b-16", "ViT-B/16 on ImageNet crops, with fused attention", vit_scores, kPatchSide);
  workload.takes_image_sizes = false;  // It learns a position for each patch of one size of image.
  return workload;
}

}  // namespace oombench::inline workloads
