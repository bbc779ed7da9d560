// torchvision's GeneralizedRCNNTransform, fed from COCO.

#include "workloads/networks/detection/images.hpp"

#include "workloads/core/graph/errors.hpp"
#include "workloads/core/graph/ops.hpp"
#include "workloads/core/inputs/coco.hpp"

namespace oombench::inline workloads {

std::vector<Parameter> coco_parameters() {
  return {
      number("min_side", 800, 32, 8192, "images are scaled until their short side is this long"),
      number("max_side", 1333, 0, 65536, "or until their long side is this long; 0: no cap"),
      choice("grouping", {"orientation", "none"}, "whether a batch mixes wide and tall images"),
      number("height", 0, 0, 8192, "with width, gives every image this size; 0: COCO's sizes"),
      number("width", 0, 0, 8192, "see height"),
      number("instances", 0, 0, kMostInstances, "objects in every image; 0: as in COCO"),
  };
}

ImageSize draw_image_size(Inputs& inputs, const Arguments& arguments) {
  std::vector<Dim> stored = {arguments.number("width"), arguments.number("height")};
  if ((stored[0] == 0) != (stored[1] == 0)) {
    throw InvalidNetwork("the parameters height and width must be given together");
  }
  if (stored[0] != 0 && arguments.image_sizes)
    throw InvalidNetwork("give sizes, or height and width, but not both");
  if (stored[0] == 0) {
    const Grouping grouping =
        arguments.word("grouping") == "orientation" ? Grouping::by_orientation : Grouping::none;
    stored = inputs.draw(arguments.image_sizes ? grouped(*arguments.image_sizes, grouping)
                                               : coco_image_sizes(grouping));
  }
  const Dim width = stored[0];
  const Dim height = stored[1];
  const auto scaled = [&](const Dim& side) {
    const Dim to_min_side = side * arguments.number("min_side") / min(width, height);
    const std::int64_t cap = arguments.number("max_side");
    return cap == 0 ? to_min_side : max(min(to_min_side, side * cap / max(width, height)), 1);
  };
  return {height, width, scaled(height), scaled(width)};
}

Dim draw_instance_count(Inputs& inputs, const Arguments& arguments) {
  const std::int64_t pinned = arguments.number("instances");
  return pinned > 0 ? pinned : inputs.draw(coco_instance_counts())[0];
}

Tensor prepare_image(Tensor image, const ImageSize& size) {
  const Tensor normalized = (image + -0.45) * (1 / 0.225);
  return resize(normalized, size.height, size.width);
}

Tensor batch_images(Tensor prepared, const ImageSize& size) {
  const auto padded = [](const Dim& side) { return ceil_divide(max_over_samples(side), 32) * 32; };
  return stack_samples(prepared, {Dim::batch(), 3, padded(size.height), padded(size.width)});
}

}  // namespace oombench::inline workloads
