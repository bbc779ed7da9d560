#include "workloads/frameworks/caffe/layers.hpp"

#include "workloads/frameworks/caffe/top_shapes.hpp"

namespace oombench::inline workloads {
namespace {

/// It lasts for one layer, so what it leaves for the backward pass must not refer to it.
class CaffeLayerWriter {
  using Type = CaffeLayer::Type;

 public:
  CaffeLayerWriter(CaffeNetState& state, const CaffeLayer& layer) : state_(state), layer_(layer) {}

  Blob write(const std::vector<Blob>& bottoms) {
    const CaffeLayer& layer = layer_;
    const Blob& x = bottoms[0];
    switch (layer.type) {
      case Type::convolution: return convolution(layer, x);
      case Type::deconvolution: return deconvolution(layer, x);
      case Type::inner_product: return inner_product(layer, x);
      case Type::max_pooling:
      case Type::average_pooling: return pooling(layer, x);
      case Type::padding: return padding(layer, x);
      case Type::dropout: return dropout(x);
      case Type::batch_norm: return batch_norm(x);
      case Type::scale: return scale(layer, x);
      case Type::eltwise: return eltwise(layer, bottoms);
      case Type::concat: return concat(layer, bottoms);
      case Type::flatten: return x.as_matrix();
      case Type::reshape: return x.as(reshaped_shape(layer, x.value));
      case Type::permute: return rearranged(x, permuted_shape(layer, x.value));
      case Type::crop:
        net_.require(bottoms.size() == 2, "it needs two bottoms");
        return rearranged(x, cropped_shape(layer, x.value, bottoms[1].value));
      case Type::softmax_loss: return softmax_loss(bottoms);
      case Type::plain_loss: return with_a_map_for_each({x});
      case Type::normalize: return normalize(x);
      case Type::prior_box: return prior_box(layer, x);
      case Type::multibox_loss:
      case Type::detection_output:
        net_.require(bottoms.size() >= 3, "it needs locations, scores and prior boxes");
        return with_a_map_for_each({x, bottoms[1]});
      default: break;
    }
    const Blob y = top_like(x);
    passes_.apply(layer.type == Type::activation ? Unary::relu : Unary::sigmoid, x, y);
    if (layer.type == Type::lrn && !uses_cudnn(layer)) passes_.scratch(x.value.shape());
    if (layer.type == Type::spatial_lrn) spatial_lrn_maps(x.value.shape());
    if (layer.type == Type::softmax) passes_.scratch(without_axis(x, caffe_axis(layer, x.value)));
    return y;
  }

  Blob rearranged(const Blob& x, const Shape& shape) {
    const Blob y = blob(shape);
    passes_.pass_through(x, y);
    return y;
  }

 private:
  static Shape without_axis(const Blob& x, int axis) {
    Shape shape = x.value.shape();
    shape.erase(shape.begin() + axis);
    return shape;
  }

  /// The last layer of a net, which works on a copy of each bottom. For SSD's loss that is the most
  /// that it could take, since it copies only the boxes that it has chosen.
  Blob with_a_map_for_each(const std::vector<Blob>& bottoms) {
    for (const Blob& x : bottoms) rearranged(x, x.value.shape());
    return {passes_.scratch({})};
  }

  // It works on one image at a time, and keeps the norm of each pixel of all of them.
  Blob normalize(const Blob& x) {
    const Blob y = top_like(x);
    const Blob factor = trained({x.value.size(1)}).along_channels(x.value.rank());
    passes_.multiply(x, factor.value, y);
    passes_.scratch(without_axis(x, 0));
    passes_.scratch(without_axis(x, 1));
    return y;
  }

  // The boxes and their variances are the same for every image.
  Blob prior_box(const CaffeLayer& layer, const Blob& x) {
    net_.require(x.value.rank() == 4, "prior boxes need a blob of four axes");
    return {passes_.scratch({1, 2, x.value.size(2) * x.value.size(3) * layer.outputs * 4})};
  }

  // It is a chain of a split, a square, a pooling, a power and a product.
  void spatial_lrn_maps(const Shape& shape) {
    for (int i = 0; i < 3; ++i) passes_.scratch(shape);
    passes_.on_backward([&passes = passes_, shape] {
      for (int i = 0; i < 5; ++i) passes.scratch(shape);
    });
  }

  [[nodiscard]] bool uses_cudnn(const CaffeLayer& layer) const {
    return cudnn_ && !layer.uses_own_engine;
  }

  [[nodiscard]] bool in_place() const {
    return !layer_.tops.empty() && layer_.tops[0] == layer_.bottoms[0];
  }

  [[nodiscard]] Blob blob(const Shape& shape) const {
    return {passes_.buffer(shape), passes_.buffer(shape)};
  }
  [[nodiscard]] Blob top_like(const Blob& x) const {
    return in_place() ? x : blob(x.value.shape());
  }

  // The test net of 1.0 shares the training net's weights. That of 2014 has a copy.
  Blob trained(const Shape& shape) {
    const Blob weight = {passes_.weight(shape), passes_.buffer(shape)};
    const std::string& layer = layer_.name;
    const int index = state_.weight_counts[layer]++;
    if (!of_2014_)
      net_.graph().tensors[weight.value.id()].name = layer + "." + std::to_string(index);
    state_.weights.emplace_back(layer, weight);
    return weight;
  }

  [[nodiscard]] Shape output_shape(const CaffeLayer& layer, const Blob& x, const Dim& channels,
                                   bool rounds_up) const {
    Shape shape = {x.value.size(0), channels};
    for (int i = 0; i < 2; ++i) {
      const Window& window = layer.window;
      const Dim side = x.value.size(i + 2) + window.padding.at(i);
      const Dim stride = window.stride.at(i);
      const Dim travel =
          side + window.padding.at(i) - (Dim(window.kernel.at(i) - 1) * window.dilation.at(i) + 1);
      Dim count = (rounds_up ? ceil_divide(travel, stride) : travel / stride) + 1;
      if (rounds_up && window.padding.at(i) > 0) count = min(count, ceil_divide(side, stride));
      net_.require(count.constant() > 0, "its window is larger than its input");
      shape.push_back(count);
    }
    return shape;
  }

  Blob convolution(const CaffeLayer& layer, Blob x) {
    if (x.value.rank() == 2 && !uses_cudnn(layer)) {
      // With no spatial axes, Caffe reads none of the window's settings.
      CaffeLayer pointwise = layer;
      pointwise.window = {.kernel = all_axes(1), .groups = layer.window.groups};
      return convolution(pointwise, x.as({x.value.size(0), x.value.size(1), 1, 1})).as_matrix();
    }
    net_.require(x.value.rank() == 4,
                 "this convolution is fed a blob of " + std::to_string(x.value.rank()) +
                     " axes, with no height and width. cuDNN refuses it with "
                     "CUDNN_STATUS_BAD_PARAM at any batch size; make it an InnerProduct");
    const Window& window = layer.window;
    const std::int64_t channels = x.value.size(1).constant().value();
    net_.require(channels % window.groups == 0 && layer.outputs % window.groups == 0,
                 "its groups do not divide its channels");
    const Blob y = blob(output_shape(layer, x, layer.outputs, false));
    const Dim pixels = y.value.size(2) * y.value.size(3);
    const Blob weight =
        trained({layer.outputs, channels / window.groups, window.kernel[0], window.kernel[1]});
    const auto bias = layer.bias ? std::optional(trained({layer.outputs})) : std::nullopt;
    if (uses_cudnn(layer)) {
      const Tensor workspace = [&] {
        const auto phase = net_.phase(Phase::load);
        return passes_.scratch({0}, 0, Role::workspace);
      }();
      passes_.convolution(x, weight, bias, y, window, workspace);
      return y;
    }

    // Caffe's own engine unfolds one image at a time, and takes a gradient even for the data.
    // In 1.0 a pointwise layer needs no columns, though its backward pass allocates them.
    const bool is_pointwise = !of_2014_ && window.kernel[0] * window.kernel[1] == 1 &&
                              pixels == x.value.size(2) * x.value.size(3);
    const Shape columns = {channels, window.kernel[0], window.kernel[1], pixels};
    if (!x.gradient) x.gradient = passes_.buffer(x.value.shape());
    if (of_2014_ || is_pointwise)
      passes_.on_backward([&passes = passes_, columns] { passes.scratch(columns); });
    passes_.convolution(x, weight, bias, y, window,
                        is_pointwise
                            ? std::nullopt
                            : std::optional(net_.declare(columns, DType::f32, Role::state)));
    if (bias) passes_.scratch({pixels}, 1);
    return y;
  }

  // Caffe's own engine runs it even in a build with cuDNN, with the columns of one image.
  Blob deconvolution(const CaffeLayer& layer, Blob x) {
    const Shape shape = deconvolved_shape(layer, x.value);
    const Window& window = layer.window;
    net_.require(x.value.size(1).constant().value() % window.groups == 0 &&
                     layer.outputs % window.groups == 0,
                 "its groups do not divide its channels");
    trained({x.value.size(1), layer.outputs / window.groups, window.kernel[0], window.kernel[1]});
    if (layer.bias) trained({layer.outputs});
    if (!x.gradient) x.gradient = passes_.buffer(x.value.shape());
    const Blob y = rearranged(x, shape);
    passes_.scratch(
        {layer.outputs, window.kernel[0], window.kernel[1], x.value.size(2) * x.value.size(3)});
    if (layer.bias) passes_.scratch({shape[2], shape[3]}, 1);
    return y;
  }

  Blob inner_product(const CaffeLayer& layer, const Blob& x) {
    const Blob y = blob(of_2014_ ? Shape{x.value.size(0), layer.outputs, 1, 1}
                                 : Shape{x.value.size(0), layer.outputs});
    const Blob weight = trained({layer.outputs, x.as_matrix().value.size(1)});
    passes_.dense(x, weight, layer.bias ? std::optional(trained({layer.outputs})) : std::nullopt,
                  y);
    if (layer.bias) passes_.scratch({x.value.size(0)}, 1);
    return y;
  }

  Blob pooling(CaffeLayer layer, const Blob& x) {
    net_.require(x.value.rank() == 4, "pooling needs a blob of four axes");
    if (layer.global_pooling) {
      layer.window = {.kernel = {static_cast<int>(*x.value.size(2).constant()),
                                 static_cast<int>(*x.value.size(3).constant()), 1}};
    }
    const Blob y = blob(output_shape(layer, x, x.value.size(1), true));
    if (layer.type == Type::max_pooling && !of_2014_) {
      passes_.max_pool(x, passes_.buffer(y.value.shape(), DType::i32), y, layer.window);
    } else if (y.value.size(2) * y.value.size(3) == 1) {
      passes_.global_average(x, y);
    } else {
      passes_.rescale(x, y);
    }
    return y;
  }

  Blob padding(const CaffeLayer& layer, const Blob& x) {
    net_.require(x.value.rank() == 4, "padding needs a blob of four axes");
    const Dim added = Dim(layer.window.padding[0]) * 2;
    const Blob y =
        blob({x.value.size(0), x.value.size(1), x.value.size(2) + added, x.value.size(3) + added});
    passes_.rescale(x, y);
    return y;
  }

  Blob dropout(const Blob& x) {
    const Blob y = top_like(x);
    if (!net_.training()) {
      if (!in_place()) passes_.copy(x, y);
      return y;
    }
    const Tensor mask = passes_.buffer(x.value.shape());
    passes_.upload(mask);
    passes_.multiply(x, mask, y);
    return y;
  }

  // It keeps two maps even in testing, and in place it needs a third for its gradient.
  Blob batch_norm(const Blob& x) {
    const Shape shape = x.value.shape();
    const Shape channels = {x.value.size(1)};
    const Blob y = top_like(x);
    const std::vector<Blob> blobs = {trained(channels), trained(channels), trained({1})};
    for (const Dim& length :
         {shape[0] * shape[1], shape[0], element_count({shape.begin() + 2, shape.end()})})
      passes_.scratch({length}, 1);
    const Tensors statistics = {passes_.buffer(channels), passes_.buffer(channels)};
    const Tensor kept = net_.emit(Op::copy, {x.value}, {passes_.buffer(shape)});
    const Blob normalized = {passes_.buffer(shape),
                             in_place() ? passes_.buffer(shape) : y.gradient};
    passes_.normalize({kept, x.gradient}, blobs[0], blobs[1], statistics, normalized);
    passes_.copy(x.gradient ? normalized : Blob{normalized.value}, y);
    return y;
  }

  Blob scale(const CaffeLayer& layer, const Blob& x) {
    const Shape shape = x.value.shape();
    const Blob y = top_like(x);
    const Blob factor = trained({x.value.size(1)}).along_channels(x.value.rank());
    const Tensor kept =
        in_place() ? net_.emit(Op::copy, {x.value}, {passes_.buffer(shape)}) : x.value;
    passes_.multiply({kept, x.gradient}, factor.value, y);
    passes_.on_backward([&passes = passes_, shape, bias = layer.bias] {
      for (int i = 0; i < (bias ? 2 : 1); ++i)
        passes.scratch({element_count({shape.begin() + 2, shape.end()})}, 1);
      passes.scratch({shape[0], shape[1]});
    });
    if (!layer.bias) return y;
    const Blob shift = trained({x.value.size(1)}).along_channels(x.value.rank());
    net_.emit(Op::binary, {y.value, shift.value}, {y.value});
    if (y.gradient)
      passes_.on_backward(
          [&net = net_, y, shift] { net.emit(Op::reduce, {*y.gradient}, {*shift.gradient}); });
    return y;
  }

  Blob eltwise(const CaffeLayer& layer, const std::vector<Blob>& bottoms) {
    const Blob y = top_like(bottoms[0]);
    if (layer.keeps_indices) passes_.scratch(y.value.shape());
    passes_.copy(bottoms[0], y);
    for (std::size_t i = 1; i < bottoms.size(); ++i) {
      net_.require(bottoms[i].value.shape() == y.value.shape(), "its bottoms differ in shape");
      passes_.add(bottoms[i], y);
    }
    return y;
  }

  Blob concat(const CaffeLayer& layer, const std::vector<Blob>& bottoms) {
    Shape shape = bottoms[0].value.shape();
    const int rank = bottoms[0].value.rank();
    const int axis = caffe_axis(layer, bottoms[0].value);
    Dim joined = 0;
    for (const Blob& bottom : bottoms) {
      if (bottom.value.rank() == rank) joined = joined + (shape[axis] = bottom.value.size(axis));
      net_.require(bottom.value.shape() == shape, "its bottoms differ along another axis");
    }
    shape[axis] = joined;
    const Blob y = blob(shape);
    passes_.concat(bottoms, y, axis);
    return y;
  }

  // In 1.0 it borrows the gradients of its input and its probabilities as scratch, in testing too.
  Blob softmax_loss(const std::vector<Blob>& bottoms) {
    const auto phase = net_.phase(Phase::loss);
    net_.require(bottoms.size() == 2, "it needs scores and labels");
    if (bottoms[1].value.type() != DType::i32) {
      // A label for each pixel. The probabilities and their gradient are as large as the scores.
      const Shape pixels = without_axis(bottoms[0], 1);
      net_.require(element_count(pixels) == element_count(bottoms[1].value.shape()),
                   "it needs a label for each sample, or for each pixel");
      const Blob copy = rearranged(bottoms[0], bottoms[0].value.shape());
      passes_.fill(*copy.gradient);
      if (bottoms[0].gradient) passes_.fill(*bottoms[0].gradient);
      passes_.scratch(pixels);
      return {passes_.scratch({})};
    }
    const Blob x = bottoms[0].as_matrix();
    const Tensor labels = bottoms[1].value;
    const Tensor probabilities =
        net_.emit(Op::log_softmax, {x.value}, {passes_.buffer(x.value.shape())});
    if (!cudnn_) passes_.scratch({x.value.size(0)});
    if (of_2014_) {
      passes_.scratch({x.value.size(1)}, 1);
    } else {
      passes_.scratch(x.value.shape());
      if (x.gradient) passes_.fill(*x.gradient);
    }
    const Blob loss = {net_.emit(Op::nll_loss, {probabilities, labels}, {passes_.buffer({})}),
                       passes_.scratch({}, 1)};
    if (!x.gradient) return loss;
    passes_.on_backward([=, &net = net_] {
      net.emit(Op::nll_loss, {*loss.gradient, labels}, {*x.gradient}, {}, Direction::backward);
      net.emit(Op::log_softmax, {*x.gradient, probabilities}, {*x.gradient}, {},
               Direction::backward);
    });
    return loss;
  }

  CaffeNetState& state_;
  const CaffeLayer& layer_;
  Builder& net_ = state_.net;
  Passes& passes_ = state_.passes;
  bool of_2014_ = state_.of_2014;
  bool cudnn_ = state_.cudnn;
};

}  // namespace

Blob write_caffe_layer(CaffeNetState& state, const CaffeLayer& layer,
                       const std::vector<Blob>& bottoms) {
  return CaffeLayerWriter(state, layer).write(bottoms);
}

std::vector<Blob> write_caffe_slice(CaffeNetState& state, const CaffeLayer& layer, const Blob& x) {
  std::vector<Blob> tops;
  for (const Shape& shape : sliced_shapes(layer, x.value))
    tops.push_back(CaffeLayerWriter(state, layer).rearranged(x, shape));
  return tops;
}

}  // namespace oombench::inline workloads
