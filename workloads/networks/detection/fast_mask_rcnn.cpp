// FastMaskRCNN (github.com/CharlesShang/FastMaskRCNN) as of May 2017: Mask R-CNN under TensorFlow
// 1, with every layer trained and no cap on an image's long side. It decodes, matches and samples
// boxes in NumPy, so they reach the card as uploads.

#include "workloads/networks/detection/fast_mask_rcnn.hpp"

#include <array>
#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/detection/boxes.hpp"
#include "workloads/networks/detection/images.hpp"

namespace oombench::inline workloads {
namespace fast {
namespace {

constexpr std::int64_t kClasses = 81;
constexpr std::int64_t kChannels = 256;
constexpr std::int64_t kAnchorsPerCell = 9;
constexpr std::int64_t kSampledAnchors = 256;
constexpr std::int64_t kBoxesBeforeNms = 12'000;
constexpr std::int64_t kBoxesAfterNms = 2'000;
constexpr std::int64_t kMostRegions = 256;
constexpr std::int64_t kMostForeground = 64;
constexpr std::int64_t kLeastBackground = 64;

/// The whole batch's counts.
struct Regions {
  Dim foreground;
  std::array<Dim, 4> by_level;
};

// The rule for the background is the program's. The other ranges are assumptions.
Regions draw_regions(Inputs& inputs, std::int64_t pinned) {
  const auto draw = [&](const char* name, std::int64_t low, std::int64_t high) {
    return pinned > 0 ? Dim((low + high) / 2) : inputs.draw(uniform(name, low, high))[0];
  };
  const Dim foreground =
      pinned > 0 ? ceil_divide(pinned, 4) : draw("foreground", 1, kMostForeground);
  const Dim background = max(min(kMostRegions - foreground, foreground * 3), kLeastBackground);
  const Dim all = pinned > 0 ? pinned : foreground + background;
  const Dim p3 = sum_over_samples(all * draw("p3_percent", 10, 40) / 100);
  const Dim p4 = sum_over_samples(all * draw("p4_percent", 5, 25) / 100);
  const Dim p5 = sum_over_samples(all * draw("p5_percent", 0, 14) / 100);
  return {sum_over_samples(foreground), {sum_over_samples(all) - p3 - p4 - p5, p3, p4, p5}};
}

Tensor unit(Tensor x, std::int64_t width, int stride) {
  const auto project = [&](std::string_view name, Tensor input) {
    const auto layer = x.net().layer(name);
    return batch_norm("bn", convolution("conv", input, 4 * width, square(1), Bias::no));
  };
  Tensor shortcut = x.size(1) == 4 * width ? x : project("shortcut", x);
  const Tensor narrow = conv_bn_relu("conv1", x, width);
  const Tensor y = project("conv3", conv_bn_relu("conv2", narrow, width, square(3, stride, 1)));
  if (stride > 1) shortcut = resize(shortcut, y.size(2), y.size(3));
  return relu(add_in_place(y, shortcut));
}

/// TF-Slim's ResNet-50, which strides in a block's last unit. Gives each block's last map before
/// that, at strides 4 to 32.
Tensors slim_resnet(Tensor images) {
  constexpr std::array<int, 4> kUnits = {3, 4, 6, 3};
  Tensor x = max_pool("pool1", conv_bn_relu("conv1", images, 64, square(7, 2, 3)), square(3, 2, 1));
  Tensors stages;
  for (int block = 0; block < 4; ++block) {
    for (int i = 1; i <= kUnits.at(block); ++i) {
      const auto layer =
          x.net().layer("block" + std::to_string(block + 1) + ".unit_" + std::to_string(i));
      const auto repeated = x.net().block();
      const bool halves = block < 3 && i == kUnits.at(block);
      if (halves) stages.push_back(x);
      x = unit(x, std::int64_t{64} << block, halves ? 2 : 1);
    }
  }
  stages.push_back(x);
  return stages;
}

/// P2 to P5. Unlike the paper's, each level is built on the one above after its 3x3 convolution.
Tensors pyramid(const Tensors& stages) {
  Tensors levels = {convolution("pyramid.P5", stages[3], kChannels, square(1))};
  for (int i = 2; i >= 0; --i) {
    const auto layer = stages[i].net().layer("pyramid.P" + std::to_string(i + 2));
    const Tensor above = resize(levels.front(), stages[i].size(2), stages[i].size(3));
    const Tensor merged = above + convolution("lateral", stages[i], kChannels, square(1));
    levels.insert(levels.begin(), convolution("fusion", merged, kChannels, square(3, 1, 1)));
  }
  return levels;
}

/// Each level has a head of its own. Gives (batch, anchors, 4) offsets and (batch, anchors, 2)
/// scores.
Tensors proposal_heads(const Tensors& levels) {
  const auto layer = levels[0].net().layer("rpn");
  Tensors offsets;
  Tensors scores;
  for (int i = 3; i >= 0; --i) {
    const auto inner = levels[i].net().layer("P" + std::to_string(i + 2));
    const Tensor hidden = relu(convolution("conv", levels[i], kChannels, square(3, 1, 1)));
    const auto per_anchor = [&](std::string_view name, std::int64_t numbers) {
      return view(convolution(name, hidden, kAnchorsPerCell * numbers, square(1)),
                  {Dim::batch(), hidden.size(2) * hidden.size(3) * kAnchorsPerCell, numbers});
    };
    offsets.push_back(per_anchor("box", 4));
    scores.push_back(per_anchor("cls", 2));
  }
  return {concat(offsets, 1), concat(scores, 1)};
}

/// An extension that knows nothing of TensorFlow's pool. It calls cudaMalloc for its copy of the
/// boxes with their scores, and for its bit mask.
void suppress_outside_pool(Builder& net, const Dim& anchors, const Dim& image_side) {
  const auto layer = net.layer("nms");
  const Dim count = min(anchors, kBoxesBeforeNms);
  net.for_each_sample([&] {
    const Tensor scored = upload(net, {count, 5}, DType::f32, image_side);
    const Tensor kept = nms(net.alias(scored, {count, 4}), min(count, kBoxesAfterNms), 0.7);
    const TensorId bit_mask = net.graph().nodes.back().outputs[1];
    for (const TensorId id : {scored.id(), bit_mask}) net.graph().tensors[id].raw = true;
    return Tensors{kept};
  });
}

Tensor crop_regions(const Tensors& levels, const Regions& regions, const Dim& image_side) {
  Builder& net = levels[0].net();
  const auto layer = net.layer("crop");
  Tensors crops;
  for (int i = 3; i >= 0; --i) {
    const Tensor boxes = upload(net, {regions.by_level.at(i), 4}, DType::f32, image_side);
    crops.push_back(roi_align(levels[i], as_regions(boxes), 14, 0.25 / (1 << i)));
  }
  return concat(crops, 0);
}

/// Four offsets for each class, and class scores.
Tensors refine_boxes(Tensor crops) {
  const auto layer = crops.net().layer("box_head");
  Tensor x = view(max_pool("pool", crops, square(3, 2, 1)), {crops.size(0), kChannels * 7 * 7});
  x = relu(linear("fc6", x, 1024));
  x = relu(linear("fc7", x, 1024));
  return {linear("box", x, 4 * kClasses), linear("cls", x, kClasses)};
}

/// Runs on every region, although only the foreground has a loss.
Tensor predict_masks(Tensor x) {
  const auto layer = x.net().layer("mask_head");
  for (int i = 0; i < 4; ++i) {
    x = relu(convolution(std::to_string(i), x, kChannels, square(3, 1, 1)));
  }
  x = relu(convolution("deconv", x, kChannels, enlarging(2)));
  return convolution("logits", x, kClasses, square(1));
}

/// Targets arrive for every row of `predicted`, and `count` rows are scored.
Tensor sampled_loss(Loss loss, Tensor predicted, const Dim& count) {
  Builder& net = predicted.net();
  const Tensor targets = upload(net, predicted.shape());
  const Tensor rows = upload(net, {count}, DType::i64, predicted.size(0));
  const Tensor chosen = gather(predicted, rows);
  return pointwise_loss(loss, chosen, gather(targets, rows));
}

Tensor total_loss(const Tensors& proposed, const Tensors& refined, Tensor masks,
                  const Regions& regions) {
  Builder& net = masks.net();
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  const auto anchor_loss = [](Loss loss, Tensor x) {
    return sampled_loss(loss, view(x, {x.size(0) * x.size(1), x.size(2)}),
                        Dim::batch() * kSampledAnchors);
  };
  Tensor loss = anchor_loss(Loss::smooth_l1, proposed[0]);
  loss = loss + anchor_loss(Loss::logit_cross_entropy, proposed[1]);
  loss = loss + sampled_loss(Loss::smooth_l1, refined[0], masks.size(0));
  loss = loss + cross_entropy(refined[1], upload(net, {masks.size(0)}, DType::i64, kClasses));
  return loss + sampled_loss(Loss::logit_cross_entropy, masks, regions.foreground);
}

void define(Builder& net, Inputs& inputs, const Arguments& arguments) {
  const ImageSize size = draw_image_size(inputs, arguments);
  const Regions regions = draw_regions(inputs, arguments.number("regions"));
  const Tensor images =
      net.input({Dim::batch(), 3, max_over_samples(size.height), max_over_samples(size.width)});

  const Tensors levels = pyramid(slim_resnet(images));
  const Tensors proposed = proposal_heads(levels);
  suppress_outside_pool(net, proposed[0].size(1), images.size(2));
  net.hold(proposed);
  const Tensor crops = crop_regions(levels, regions, images.size(2));
  const Tensors refined = refine_boxes(crops);
  const Tensor masks = predict_masks(crops);
  net.set_results(net.training() ? Tensors{total_loss(proposed, refined, masks, regions)}
                                 : Tensors{refined[0], refined[1], masks});
}

std::vector<Parameter> own_parameters() {
  std::vector<Parameter> parameters = coco_parameters();
  std::erase_if(parameters, [](const Parameter& each) { return each.key == "instances"; });
  for (Parameter& parameter : parameters) {
    if (parameter.key == "min_side") parameter.default_value = std::int64_t{640};
    if (parameter.key == "max_side") parameter.default_value = std::int64_t{0};
    if (parameter.key == "grouping") parameter.default_value = std::string("none");
  }
  parameters.push_back(
      number("regions", 0, 0, kMostRegions, "regions an image for both heads; 0: they vary"));
  return parameters;
}

}  // namespace
}  // namespace fast

Workload fast_mask_rcnn() {
  return {.name = "fast-mask-rcnn",
          .family = "detection",
          .summary = "FastMaskRCNN on COCO; the long side has no cap, and NMS bypasses the pool",
          .parameters =
              with_eager_parameters(fast::own_parameters(), {.layout = Layout::channels_last}),
          .define = fast::define,
          .allocator = "bfc,memory_fraction:0.8",
          .input_cap = "max_side",
          .takes_image_sizes = true};
}

}  // namespace oombench::inline workloads
