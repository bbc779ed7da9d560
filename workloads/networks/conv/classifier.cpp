#include "workloads/networks/conv/classifier.hpp"

#include "workloads/core/definition/extents.hpp"
#include "workloads/core/graph/ops.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {

Tensor flatten_features(Tensor maps) {
  const Shape shape = maps.shape();
  return view(maps, {maps.size(0), element_count({shape.begin() + 1, shape.end()})});
}

Workload image_classification(std::string name, std::string summary, Classifier classifier,
                              std::int64_t multiple) {
  auto define = [classifier = std::move(classifier), multiple](Builder& net, Inputs& inputs,
                                                               const Arguments& arguments) {
    const Dim side = ceil_divide(arguments.number("size"), multiple) * multiple;
    const std::int64_t classes = arguments.number("classes");
    const auto size =
        draw_padded_image_size(inputs, arguments).value_or(PaddedImageSize{side, side});
    const Tensor images = net.input({Dim::batch(), 3, size.height, size.width});
    if (!net.training()) {
      net.set_results({classifier(images, classes)});
      return;
    }
    const Tensor labels = net.input({Dim::batch()}, DType::i64, classes);
    const Tensor scores = classifier(images, classes);
    const auto phase = net.phase(Phase::loss);
    const auto layer = net.layer("loss");
    net.set_results({cross_entropy(scores, labels)});
  };
  return {.name = std::move(name),
          .family = "conv",
          .summary = std::move(summary),
          .parameters = with_eager_parameters({
              number("size", 224, 32, 8192, "side of the square input, in pixels"),
              number("classes", 1000, 2, 1'000'000, "classes to tell apart"),
          }),
          .define = std::move(define),
          .input_cap = "size",
          .takes_image_sizes = true};
}

}  // namespace oombench::inline workloads
