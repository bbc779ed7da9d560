#include "workloads/frameworks/darknet/darknet.hpp"

#include <algorithm>
#include <string>

#include "workloads/frameworks/darknet/darknet_sizes.hpp"
#include "workloads/frameworks/layered/passes.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {
namespace {

class DarknetWriter {
  using Type = DarknetLayer::Type;

 public:
  DarknetWriter(Builder& net, const DarknetNet& model, const Dim& height, const Dim& width,
                bool adam)
      : net_(net),
        passes_(net),
        model_(model),
        adam_(adam),
        input_{passes_.buffer({Dim::batch(), model.channels, height, width})},
        workspace_(net.declare({0}, DType::u8, Role::workspace)) {}

  void write(bool resizes) {
    net_.require(!model_.layers.empty(), "the net has no layers");
    const std::string tail = std::to_string(model_.layers.size());
    {
      const auto scope = passes_.layer(tail);
      passes_.upload(input_.value);
    }
    for (const DarknetLayer& layer : model_.layers) {
      const auto scope = passes_.layer(std::to_string(outputs_.size()));
      resized_.emplace_back();
      try {
        outputs_.push_back(write_layer(layer, outputs_.empty() ? input_ : outputs_.back()));
        if (layer.keeps_activation_input && !keeps_only_output(layer))
          resized_.back().push_back(vectors(1, outputs_.back().value.shape()));
      } catch (const InvalidNetwork& error) {
        throw invalid_at_line(layer.line, error.what());
      }
    }
    net_.graph().tensors[workspace_.id()].shape = {column_elements_ * 4};
    const Tensors ends = {input_.value, passes_.buffer({Dim::batch(), truths()}), workspace_};
    {
      const auto scope = net_.layer(tail);
      for (const Tensor tensor : ends) loaded(tensor);
    }
    if (!net_.training()) return;
    passes_.run_backward();
    update();
    if (resizes) resize(ends, tail);
  }

 private:
  Blob write_layer(const DarknetLayer& layer, const Blob& x) {
    switch (layer.type) {
      case Type::convolutional: return convolutional(layer, x);
      case Type::connected: return connected(layer, x);
      case Type::local: return local(layer, x);
      case Type::maxpool: return maxpool(layer, x);
      case Type::avgpool: return simple(x, map(x.value.size(1), 1, 1), &Passes::global_average);
      case Type::shortcut: return shortcut(layer, x);
      case Type::route: return route(layer);
      case Type::upsample:
        return simple(
            x, map(x.value.size(1), x.value.size(2) * layer.stride, x.value.size(3) * layer.stride),
            &Passes::rescale);
      case Type::reorg:
        return simple(x,
                      map(x.value.size(1) * layer.stride * layer.stride,
                          x.value.size(2) / layer.stride, x.value.size(3) / layer.stride),
                      &Passes::pass_through);
      case Type::crop: return crop(layer, x);
      case Type::dropout: return dropout(x);
      case Type::batchnorm: return batchnorm(x);
      case Type::normalization:
        resized_pair(x.value.shape());
        return simple(x, x.value.shape(), &Passes::pass_through);
      case Type::softmax: loaded(passes_.buffer(x.value.shape())); return loss(x);
      case Type::yolo:
      case Type::region:
        net_.require(layer.input_channels == 0 || x.value.size(1) == layer.input_channels,
                     "its classes and anchors need filters=" +
                         std::to_string(layer.input_channels) + " in the layer before it");
        break;
      case Type::cost:
      case Type::detection: break;
    }
    return loss(x);
  }

  Shape map(const Dim& channels, const Dim& height, const Dim& width) const {
    for (const Dim& extent : {channels, height, width})
      net_.require(extent.constant().value_or(1) > 0, "its output is empty");
    return {Dim::batch(), channels, height, width};
  }

  Shape output_shape(const Blob& x, const Dim& channels, const DarknetLayer& layer,
                     std::int64_t both_paddings) const {
    const auto side = [&](int axis) {
      return (x.value.size(axis) + (both_paddings - layer.size + layer.stride)) / layer.stride;
    };
    return map(channels, side(2), side(3));
  }

  Tensor loaded(Tensor tensor) {
    const auto phase = net_.phase(Phase::load);
    return passes_.fill(tensor);
  }

  Tensors vectors(int count, const Shape& shape) {
    Tensors tensors;
    for (int i = 0; i < count; ++i) tensors.push_back(loaded(passes_.buffer(shape)));
    return tensors;
  }

  /// Two maps, which a resize frees together and then allocates again.
  Blob resized_pair(const Shape& shape) {
    const Tensors pair = resized_.back().emplace_back(vectors(2, shape));
    return {pair[0], pair[1]};
  }

  Tensor loaded_weight(const Shape& shape) {
    const auto phase = net_.phase(Phase::load);
    return passes_.weight(shape);
  }

  Blob trained(Tensor weight, Tensor updates) {
    return weights_.emplace_back(outputs_.size(), Blob{weight, updates}).second;
  }

  Blob trained(const Shape& shape) {
    const Tensor weight = loaded_weight(shape);
    return trained(weight, loaded(passes_.buffer(shape)));
  }

  void adam_moments(const Shape& weight) {
    if (!adam_) return;
    vectors(2, weight);
    vectors(4, {weight[0]});
  }

  [[nodiscard]] bool keeps_only_output(const DarknetLayer& layer) const {
    return layer.type == Type::convolutional && !net_.training() &&
           model_.buffers != DarknetNet::Buffers::pjreddies;
  }

  /// `product` writes the layer's linear part, with the bias if it is given one.
  Blob with_bias_or_norm(
      const DarknetLayer& layer, const Blob& bias, const Shape& shape,
      const std::function<void(const std::optional<Blob>&, const Blob&)>& product) {
    const Blob y =
        keeps_only_output(layer) ? Blob{loaded(passes_.buffer(shape))} : resized_pair(shape);
    // For inference, the fork folds the norm into the weights.
    if (!layer.batch_normalize || keeps_only_output(layer)) {
      product(bias, y);
      if (layer.activated) passes_.apply(Unary::leaky_relu, y, y, 0.1);
      return y;
    }
    // Darknet keeps three pairs of a mean and a variance: the batch's, the rolling one, and the
    // gradient's. Only the first pair is computed here.
    const Tensors statistics = vectors(6, {shape[1]});
    const Blob scale = trained({shape[1]});
    if (layer.type == Type::convolutional &&
        model_.buffers == DarknetNet::Buffers::forks_with_cudnn) {
      const Blob linear = {resized_.back().emplace_back(vectors(1, shape))[0], y.value};
      product(std::nullopt, linear);
      passes_.normalize(linear, scale, bias, statistics, y);
      passes_.apply(Unary::leaky_relu, y, y, layer.activated ? 0.1 : 1);
      return y;
    }
    // It also keeps the layer's map before and after normalizing, as `x` and `x_norm`. It has no
    // further memory for their gradients, so each borrows a buffer that backward has done with.
    const Blob copies = resized_pair(shape);
    const Tensor x = copies.value;
    const Tensor x_norm = *copies.gradient;
    const Blob linear = {.value = x, .gradient = y.gradient};
    const Blob normalized = {.value = x_norm, .gradient = x_norm};
    product(std::nullopt, linear);
    passes_.normalize(linear, scale, bias, statistics, normalized);
    passes_.apply(Unary::leaky_relu, normalized, y, layer.activated ? 0.1 : 1);
    return y;
  }

  Blob convolutional(const DarknetLayer& layer, const Blob& x) {
    const std::int64_t channels = x.value.size(1).constant().value();
    net_.require(channels % layer.groups == 0 && layer.filters % layer.groups == 0,
                 "its groups do not divide its channels");
    const Shape filter = {layer.filters, channels / layer.groups, layer.size, layer.size};
    const Shape shape = output_shape(x, layer.filters, layer, std::int64_t{2} * layer.padding);
    column_elements_ =
        max(column_elements_, element_count({shape[2], shape[3], filter[1], filter[2], filter[3]}));
    adam_moments(filter);
    const Blob weight = trained(filter);
    const Window window{all_axes(layer.size), all_axes(layer.stride), all_axes(layer.padding),
                        all_axes(1), layer.groups};
    return with_bias_or_norm(layer, trained({layer.filters}), shape,
                             [&](const auto& bias, const Blob& y) {
                               passes_.convolution(x, weight, bias, y, window, workspace_);
                             });
  }

  Blob connected(const DarknetLayer& layer, const Blob& x) {
    const Shape matrix = {layer.filters, x.as_matrix().value.size(1)};
    adam_moments(matrix);
    const Tensors values = {loaded_weight(matrix), loaded_weight({layer.filters})};
    const Blob weight = trained(values[0], loaded(passes_.buffer(matrix)));
    const Blob biases = trained(values[1], loaded(passes_.buffer({layer.filters})));
    return with_bias_or_norm(
        layer, biases, map(layer.filters, 1, 1),
        [&](const auto& bias, const Blob& y) { passes_.dense(x, weight, bias, y); });
  }

  Blob local(const DarknetLayer& layer, const Blob& x) {
    const Shape shape =
        output_shape(x, layer.filters, layer, layer.padding > 0 ? layer.size - 1 : 0);
    const Dim outputs = element_count({shape[1], shape[2], shape[3]});
    trained({outputs, x.value.size(1), layer.size, layer.size});
    trained({outputs});
    return simple(x, shape, &Passes::pass_through);
  }

  Blob maxpool(const DarknetLayer& layer, const Blob& x) {
    const Shape shape = output_shape(x, x.value.size(1), layer, layer.padding);
    const Tensor indices = loaded(passes_.buffer(shape, DType::i32));
    const Blob y = resized_pair(shape);
    resized_.back().back().push_back(indices);
    passes_.max_pool(x, indices, y,
                     {all_axes(layer.size), all_axes(layer.stride), all_axes(layer.padding / 2)});
    return y;
  }

  Blob simple(const Blob& x, const Shape& shape, void (Passes::*pass)(const Blob&, const Blob&)) {
    const Blob y = resized_pair(shape);
    (passes_.*pass)(x, y);
    return y;
  }

  [[nodiscard]] const Blob& source(int index) const {
    const std::int64_t at = index < 0 ? std::ssize(outputs_) + index : index;
    net_.require(at >= 0 && at < std::ssize(outputs_),
                 "it reads a layer that does not come before it");
    return outputs_[at];
  }

  Blob shortcut(const DarknetLayer& layer, const Blob& x) {
    const Blob y = simple(x, x.value.shape(), &Passes::copy);
    for (const int index : layer.sources) {
      if (source(index).value.shape() == x.value.shape()) passes_.add(source(index), y);
    }
    if (layer.activated) passes_.apply(Unary::leaky_relu, y, y, 0.1);
    return y;
  }

  Blob route(const DarknetLayer& layer) {
    net_.require(!layer.sources.empty(), "it names no layers");
    std::vector<Blob> parts;
    Shape shape = source(layer.sources[0]).value.shape();
    shape[1] = 0;
    for (const int index : layer.sources) {
      const Tensor part = parts.emplace_back(source(index)).value;
      net_.require(part.size(2).constant() == shape[2].constant() &&
                       part.size(3).constant() == shape[3].constant(),
                   "it joins maps of different sizes; is the input's side a multiple of 32?");
      shape[1] = shape[1] + part.size(1) / layer.groups;
    }
    if (layer.groups > 1)
      return simple(parts[0], map(shape[1], shape[2], shape[3]), &Passes::pass_through);
    const Blob y = resized_pair(shape);
    passes_.concat(parts, y);
    return y;
  }

  Blob crop(const DarknetLayer& layer, const Blob& x) {
    const Blob y = {
        loaded(passes_.buffer(map(x.value.size(1), layer.crop_height, layer.crop_width)))};
    loaded(passes_.buffer({Dim::batch(), 8}));
    passes_.rescale({x.value}, y);
    return y;
  }

  Blob dropout(const Blob& x) {
    const Tensor mask = loaded(passes_.buffer(x.value.shape()));
    passes_.upload(mask);
    passes_.multiply(x, mask, x);
    return x;
  }

  Blob batchnorm(const Blob& x) {
    const Blob y = resized_pair(x.value.shape());
    const Blob shift = trained({x.value.size(1)});
    const Blob scale = trained({x.value.size(1)});
    passes_.normalize(x, scale, shift, vectors(6, {x.value.size(1)}), y);
    resized_pair(x.value.shape());
    return y;
  }

  // Darknet works out a detector's loss on the host, and uploads its gradient.
  Blob loss(const Blob& x) {
    const auto phase = net_.phase(Phase::loss);
    const Blob y = resized_pair(x.value.shape());
    passes_.apply(Unary::sigmoid, x, y);
    if (net_.training()) passes_.upload(*y.gradient);
    return y;
  }

  [[nodiscard]] Dim truths() const {
    constexpr std::int64_t kNumbersInABox = 5;
    std::size_t last = outputs_.size() - 1;
    switch (model_.layers[last].type) {
      case Type::yolo: return 90 * kNumbersInABox;
      case Type::region: return 30 * kNumbersInABox;
      case Type::detection: return model_.layers[last].filters;
      default: break;
    }
    while (last > 0 && model_.layers[last].type == Type::cost) --last;
    return outputs_[last].as_matrix().value.size(1);
  }

  void update() {
    const auto phase = net_.phase(Phase::update);
    for (const auto& [layer, weight] : weights_) {
      const auto scope = net_.layer(std::to_string(layer));
      passes_.descend(weight);
    }
  }

  /// `ends` are the input, the truth and the workspace. The walk stops at a global pooling.
  void resize(const Tensors& ends, const std::string& tail) {
    const auto phase = net_.phase(Phase::resize);
    net_.mark(Op::release, {workspace_});
    for (std::size_t i = 0; i < resized_.size() && model_.layers[i].type != Type::avgpool; ++i) {
      const auto scope = net_.layer(std::to_string(i));
      for (const Tensors& maps : resized_[i]) {
        net_.mark(Op::release, maps);
        for (const Tensor tensor : maps) passes_.fill(tensor);
      }
    }
    const auto scope = net_.layer(tail);
    net_.mark(Op::release, ends);
    for (const Tensor tensor : ends) passes_.fill(tensor);
  }

  Builder& net_;
  Passes passes_;
  const DarknetNet& model_;
  bool adam_;
  Blob input_;
  Tensor workspace_;
  Dim column_elements_ = 0;  ///< What the largest convolution unfolds one image into.
  std::vector<Blob> outputs_;
  std::vector<std::vector<Tensors>> resized_;  ///< By layer.
  std::vector<std::pair<std::size_t, Blob>> weights_;
};

}  // namespace

void write_darknet(Builder& net, Inputs& inputs, const DarknetNet& model,
                   const Arguments& arguments) {
  const bool adam = arguments.word("optimizer") == "adam";
  if (!model.multiscale || !net.training())
    return DarknetWriter(net, model, model.height, model.width, adam).write(false);

  // Shapes can be checked only where they are constant.
  const auto check_at = [&](const std::vector<std::int64_t>& size) {
    Graph graph;
    Builder checker(graph, false);
    DarknetWriter(checker, model, size[0], size[1], adam).write(false);
  };
  check_at({model.height, model.width});
  const Distribution sizes = darknet_random_sizes(model);
  for (const auto& row : sizes.rows) check_at(row.values);
  const std::vector<Dim> side = inputs.draw(sizes);
  DarknetWriter(net, model, side[0], side[1], adam).write(true);
}

std::vector<Parameter> with_darknet_parameters(std::vector<Parameter> own, std::int64_t full_batch,
                                               Optimizer optimizer) {
  own.push_back(number("full_batch", full_batch, 1, 1 << 20,
                       "the cfg's batch, which subdivisions divides; it costs no memory"));
  return with_common_parameters(std::move(own), {.optimizer = optimizer});
}

}  // namespace oombench::inline workloads
