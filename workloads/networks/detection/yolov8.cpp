// YOLOv8, as Ultralytics 8.4 defines it. The layers have the numbers that they have there.

#include "workloads/networks/detection/yolov8.hpp"

#include <map>
#include <string>

#include "workloads/core/graph/layers.hpp"
#include "workloads/core/inputs/coco.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/detection/images.hpp"
#include "workloads/networks/detection/task_aligned_loss.hpp"

namespace oombench::inline workloads {
namespace {

struct YoloScale {
  int repeats;  ///< Of the bottleneck in most blocks. Two blocks have twice as many.
  std::int64_t percent_width;
  std::int64_t widest;

  [[nodiscard]] std::int64_t width(std::int64_t nominal) const {
    return std::min(nominal, widest) * percent_width / 100;
  }
};

Tensor conv_silu(std::string_view name, Tensor x, std::int64_t channels, int kernel = 1,
                 int stride = 1) {
  const auto layer = x.net().layer(name);
  const Window window = square(kernel, stride, kernel / 2);
  const Tensor y =
      unary(Unary::silu, batch_norm("bn", convolution("conv", x, channels, window, Bias::no)));
  x.net().hold({x});
  return y;
}

Tensor c2f(std::string_view name, Tensor x, std::int64_t channels, int repeats, bool shortcut) {
  Builder& net = x.net();
  const auto layer = net.layer(name);
  const auto block = net.block();
  const Tensor both = conv_silu("cv1", x, channels);
  Tensors parts = {narrow(both, 1, channels / 2), narrow(both, 1, channels / 2)};
  for (int i = 0; i < repeats; ++i) {
    const auto bottleneck = net.layer("m." + std::to_string(i));
    const Tensor y =
        conv_silu("cv2", conv_silu("cv1", parts.back(), channels / 2, 3), channels / 2, 3);
    parts.push_back(shortcut ? parts.back() + y : y);
  }
  const Tensor y = conv_silu("cv2", concat_with_shared_gradient(parts, 1), channels);
  net.hold(parts);
  net.hold({x});
  return y;
}

Tensor sppf(Tensor x, std::int64_t channels) {
  const auto layer = x.net().layer("9");
  Tensors parts = {
      batch_norm("cv1.bn", convolution("cv1.conv", x, channels / 2, square(1), Bias::no))};
  for (int i = 0; i < 3; ++i) parts.push_back(max_pool("m", parts.back(), square(5, 1, 2)));
  return conv_silu("cv2", concat_with_shared_gradient(parts, 1), channels);
}

/// The maps at strides 8, 16 and 32, and then the others that the model keeps until it returns.
Tensors yolov8_levels(Tensor x, const YoloScale& scale) {
  const int repeats = scale.repeats;
  const auto halved = [&](const char* name, Tensor map, std::int64_t width) {
    return conv_silu(name, map, scale.width(width), 3, 2);
  };
  const auto joined = [&](const char* name, Tensor map, Tensor earlier, std::int64_t width) {
    return c2f(name, concat_with_shared_gradient({map, earlier}, 1), scale.width(width), repeats,
               false);
  };
  const auto doubled = [](Tensor map) { return resize(map, map.size(2) * 2, map.size(3) * 2); };

  x = c2f("2", halved("1", halved("0", x, 64), 128), scale.width(128), repeats, true);
  const Tensor c3 = c2f("4", halved("3", x, 256), scale.width(256), 2 * repeats, true);
  const Tensor c4 = c2f("6", halved("5", c3, 512), scale.width(512), 2 * repeats, true);
  x = c2f("8", halved("7", c4, 1024), scale.width(1024), repeats, true);
  const Tensor c5 = sppf(x, scale.width(1024));
  const Tensor middle = joined("12", doubled(c5), c4, 512);
  const Tensor p3 = joined("15", doubled(middle), c3, 256);
  const Tensor p4 = joined("18", halved("16", p3, 256), middle, 512);
  const Tensor p5 = joined("21", halved("19", p4, 512), c5, 1024);
  return {p3, p4, p5, c3, c4, c5, middle};
}

/// (batch, `outputs`, the cells of all levels).
Tensor yolov8_head(std::string_view name, const Tensors& levels, std::int64_t hidden,
                   std::int64_t outputs) {
  Tensors parts;
  for (int level = 0; level < 3; ++level) {
    const auto layer =
        levels[0].net().layer("22." + std::string(name) + "." + std::to_string(level));
    const Tensor x = conv_silu("1", conv_silu("0", levels[level], hidden, 3), hidden, 3);
    const Tensor map = convolution("2", x, outputs, square(1));
    parts.push_back(view(map, {map.size(0), outputs, map.size(2) * map.size(3)}));
  }
  return concat_with_shared_gradient(parts, 2);
}

void define_yolov8(Builder& net, Inputs& inputs, const Arguments& arguments) {
  static const std::map<std::string, YoloScale> scales = {{"n", {1, 25, 1024}},
                                                          {"s", {1, 50, 1024}},
                                                          {"m", {2, 75, 768}},
                                                          {"l", {3, 100, 512}},
                                                          {"x", {3, 125, 512}}};
  const YoloScale& scale = scales.at(arguments.word("scale"));
  const std::int64_t classes = arguments.number("classes");
  const Dim side = ceil_divide(arguments.number("size"), 32) * 32;
  const Tensor images = net.input({Dim::batch(), 3, side, side});

  const auto layer = net.layer("model");
  const Tensors maps = yolov8_levels(images, scale);
  const std::int64_t finest = scale.width(256);
  const Tensor sides = yolov8_head("cv2", maps, std::max(finest / 4, 4 * kSideBins), 4 * kSideBins);
  const Tensor scores =
      yolov8_head("cv3", maps, std::max(finest, std::min<std::int64_t>(classes, 100)), classes);
  if (net.training()) {
    net.hold(maps);
    const std::int64_t pinned = arguments.number("instances");
    const Dim instances = pinned > 0 ? pinned : inputs.draw(coco_mosaic_instance_counts())[0];
    net.set_results({task_aligned_loss(sides, scores, instances)});
    net.hold({maps[0], maps[1], maps[2], sides, scores});
    return;
  }
  const Tensor boxes = expected_sides(permute(sides, {0, 2, 1}));
  const Tensor chances = unary(Unary::sigmoid, scores);
  const Tensor detections = concat({view(boxes, {Dim::batch(), 4, sides.size(2)}), chances}, 1);
  net.hold(maps);
  net.set_results({detections, sides, scores, maps[0], maps[1], maps[2]});
}

}  // namespace

Workload yolov8() {
  return {
      .name = "yolov8",
      .family = "detection",
      .summary = "YOLOv8 on mosaics of COCO; its loss grows with the most crowded image",
      .parameters = with_eager_parameters(
          {choice("scale", {"n", "s", "m", "l", "x"}, "the size of the network", 2),
           number("size", 640, 64, 8192, "side of the input, rounded up to a multiple of 32"),
           number("instances", 0, 0, kMostInstances, "objects in every image; 0: as in mosaics"),
           number("classes", 80, 1, 10'000, "classes to tell apart")},
          // Ultralytics' trainer asks for deterministic results, and so for this workspace.
          {.blas_workspace_bytes = 32 << 20}),
      .define = define_yolov8,
      .input_cap = "size"};
}

}  // namespace oombench::inline workloads
