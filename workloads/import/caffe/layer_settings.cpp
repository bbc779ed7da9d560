#include "workloads/import/caffe/layer_settings.hpp"

#include <map>
#include <set>

#include "workloads/core/graph/errors.hpp"

namespace oombench::inline workloads {
namespace {

using LayerType = CaffeLayer::Type;
using Figures = google::protobuf::RepeatedField<std::uint32_t>;

constexpr std::int64_t kLargestCount = 1 << 24;
constexpr std::int64_t kLargestBatch = 1 << 20;

std::int64_t within(std::int64_t value, std::int64_t lowest, std::int64_t highest,
                    const std::string& field) {
  if (value >= lowest && value <= highest) return value;
  throw InvalidNetwork("its " + field + " must be given, from " + std::to_string(lowest) + " to " +
                       std::to_string(highest));
}

void require_modelled(bool condition, const std::string& what) {
  if (!condition) throw InvalidNetwork("oombench does not model " + what);
}

/// Their memory was read from Caffe's source, and no run of them was recorded.
const std::map<std::string, LayerType>& unchecked_types() {
  static const std::map<std::string, LayerType> kTypes = {
      {"Deconvolution", LayerType::deconvolution},
      {"Crop", LayerType::crop},
      {"Reshape", LayerType::reshape},
      {"Slice", LayerType::slice},
      {"ArgMax", LayerType::accuracy},
      {"EuclideanLoss", LayerType::plain_loss},
      {"SigmoidCrossEntropyLoss", LayerType::plain_loss},
      {"AnnotatedData", LayerType::data},
      {"Permute", LayerType::permute},
      {"Normalize", LayerType::normalize},
      {"PriorBox", LayerType::prior_box},
      {"MultiBoxLoss", LayerType::multibox_loss},
      {"DetectionOutput", LayerType::detection_output},
      {"DetectionEvaluate", LayerType::accuracy}};
  return kTypes;
}

LayerType type_of(const prototxt::Layer& layer) {
  if (is_unchecked_type(layer.type())) return unchecked_types().at(layer.type());
  static const std::map<std::string, LayerType> kTypes = {
      {"Data", LayerType::data},
      {"ImageData", LayerType::data},
      {"Input", LayerType::input},
      {"Convolution", LayerType::convolution},
      {"InnerProduct", LayerType::inner_product},
      {"Pooling", LayerType::max_pooling},
      {"padding", LayerType::padding},
      {"LRN", LayerType::lrn},
      {"ReLU", LayerType::activation},
      {"Sigmoid", LayerType::activation},
      {"TanH", LayerType::activation},
      {"ELU", LayerType::activation},
      {"AbsVal", LayerType::activation},
      {"BNLL", LayerType::activation},
      {"Power", LayerType::activation},
      {"Exp", LayerType::activation},
      {"Log", LayerType::activation},
      {"Threshold", LayerType::activation},
      {"Clip", LayerType::activation},
      {"PReLU", LayerType::scale},
      {"Dropout", LayerType::dropout},
      {"BatchNorm", LayerType::batch_norm},
      {"Scale", LayerType::scale},
      {"Eltwise", LayerType::eltwise},
      {"Concat", LayerType::concat},
      {"Flatten", LayerType::flatten},
      {"Split", LayerType::split},
      {"Softmax", LayerType::softmax},
      {"SoftmaxWithLoss", LayerType::softmax_loss},
      {"Accuracy", LayerType::accuracy},
      {"Silence", LayerType::accuracy}};
  const auto found = kTypes.find(layer.type());
  if (found == kTypes.end())
    throw InvalidNetwork("'" + layer.type().substr(0, 60) + "' is not a type that oombench knows");
  return found->second;
}

/// One figure for both axes, one for each, or fields named after the axes, where 0 is unset.
Spatial both_axes(const Figures& figures, std::uint32_t height, std::uint32_t width, int lowest,
                  const std::string& field) {
  require_modelled(figures.size() <= 2, "more than two spatial axes");
  if (height == 0 && width == 0) {
    height = figures.empty() ? static_cast<std::uint32_t>(field == "kernel_size" ? 0 : lowest)
                             : figures[0];
    width = figures.size() == 2 ? figures[1] : height;
  }
  const auto checked = [&](std::uint32_t value) {
    return static_cast<int>(within(value, lowest, 1 << 12, field));
  };
  return {checked(height), checked(width), lowest};
}

Window window_of(const prototxt::Operation& settings) {
  return {
      both_axes(settings.kernel_size(), settings.kernel_h(), settings.kernel_w(), 1, "kernel_size"),
      both_axes(settings.stride(), settings.stride_h(), settings.stride_w(), 1, "stride"),
      both_axes(settings.pad(), settings.pad_h(), settings.pad_w(), 0, "pad"),
      both_axes(settings.dilation(), 0, 0, 1, "dilation"),
      static_cast<int>(within(settings.group(), 1, kLargestCount, "group"))};
}

void read_weights(const prototxt::Operation& settings, CaffeLayer& layer) {
  require_modelled(settings.axis() == 1, "an axis other than 1");
  layer.outputs = within(settings.num_output(), 1, kLargestCount, "num_output");
  layer.bias = settings.bias_term();
}

void read_pooling(const prototxt::Operation& settings, CaffeLayer& layer) {
  // A stochastic pooling keeps an index for each output, as a maximum does.
  if (settings.pool() == prototxt::AVE) layer.type = LayerType::average_pooling;
  layer.global_pooling = settings.global_pooling();
  if (!layer.global_pooling) layer.window = window_of(settings);
}

LayerAndBatch read_data(const prototxt::Layer& message, CaffeLayer layer) {
  const bool has_list = message.type() == "ImageData";
  prototxt::Data data = has_list ? message.image_data_param() : message.data_param();
  data.MergeFrom(message.transform_param());
  std::int64_t channels = data.mean_value_size() > 1 ? data.mean_value_size() : 0;
  if (has_list || data.force_color()) channels = 3;
  if (data.force_gray() || (data.has_is_color() && !data.is_color())) channels = 1;
  const auto side = [&](std::uint32_t resized) {
    return within(data.crop_size() > 0 ? data.crop_size() : resized, 0, kLargestCount, "size");
  };
  if (data.has_resize_param()) {
    data.set_new_height(data.resize_param().height());
    data.set_new_width(data.resize_param().width());
  }
  layer.sample_shape = {channels, side(data.new_height()), side(data.new_width())};
  layer.prefetched_batches = static_cast<int>(within(data.prefetch(), 1, 1024, "prefetch"));
  require_modelled(layer.tops.size() <= 2, "more tops than images and labels");
  return {std::move(layer), within(data.batch_size(), 1, kLargestBatch, "batch_size")};
}

std::vector<LayerAndBatch> read_inputs(const prototxt::Layer& message, const CaffeLayer& whole) {
  const auto& shapes = message.input_param().shape();
  if (shapes.size() != 1 && shapes.size() != message.top_size())
    throw InvalidNetwork("it needs one shape, or one for each top");
  std::vector<LayerAndBatch> inputs;
  for (int i = 0; i < message.top_size(); ++i) {
    const auto& extents = shapes[shapes.size() == 1 ? 0 : i].dim();
    require_modelled(!extents.empty() && extents.size() <= 4, "an input that has not 1 to 4 axes");
    CaffeLayer layer{.type = whole.type, .name = whole.name, .tops = {message.top(i)}};
    for (int axis = 1; axis < extents.size(); ++axis)
      layer.sample_shape.push_back(within(extents[axis], 1, kLargestCount, "dim"));
    inputs.push_back({std::move(layer), within(extents[0], 1, kLargestBatch, "first dim")});
  }
  return inputs;
}

/// One for each smallest size and distinct aspect ratio, and one for each largest size.
std::int64_t boxes_at_each_place(const prototxt::PriorBox& settings) {
  std::set<float> ratios = {1};
  for (const float ratio : settings.aspect_ratio()) {
    if (!(ratio > 0)) throw InvalidNetwork("its aspect_ratio must be above 0");
    if (ratios.insert(ratio).second && settings.flip()) ratios.insert(1 / ratio);
  }
  return std::ssize(ratios) * within(settings.min_size_size(), 1, 1024, "number of min_size") +
         settings.max_size_size();
}

template <class List>
void read_arrangement(const prototxt::Arrangement& settings, int usual_axis, const List& figures,
                      CaffeLayer& layer) {
  require_modelled(settings.num_axes() == -1, "reshaping only some axes");
  layer.axis = settings.has_axis() ? settings.axis() : usual_axis;
  for (const std::int64_t figure : figures)
    layer.figures.push_back(within(figure, -1, kLargestCount, "dim, offset, order or point"));
}

void read_settings(const prototxt::Layer& message, CaffeLayer& layer) {
  const prototxt::Along& scale = message.scale_param();
  const prototxt::Along& concat = message.concat_param();
  const prototxt::Arrangement& slice = message.slice_param();
  switch (layer.type) {
    case LayerType::crop:
      return read_arrangement(message.crop_param(), 2, message.crop_param().offset(), layer);
    case LayerType::slice:
      return read_arrangement(slice, slice.slice_dim(), slice.slice_point(), layer);
    case LayerType::permute:
      return read_arrangement(message.permute_param(), 0, message.permute_param().order(), layer);
    case LayerType::reshape:
      return read_arrangement(message.reshape_param(), 0, message.reshape_param().shape().dim(),
                              layer);
    case LayerType::prior_box:
      layer.outputs = boxes_at_each_place(message.prior_box_param());
      break;
    case LayerType::softmax: layer.axis = message.softmax_param().axis(); break;
    case LayerType::deconvolution:
    case LayerType::convolution:
      read_weights(message.convolution_param(), layer);
      layer.window = window_of(message.convolution_param());
      layer.uses_own_engine = message.convolution_param().engine() == prototxt::CAFFE ||
                              layer.window.dilation != all_axes(1);
      break;
    case LayerType::inner_product: read_weights(message.inner_product_param(), layer); break;
    case LayerType::max_pooling: read_pooling(message.pooling_param(), layer); break;
    case LayerType::padding: {
      const auto& pad = message.convolution_param().pad();
      layer.window.padding = both_axes(pad, 0, 0, 0, "pad");
      break;
    }
    case LayerType::lrn:
      if (message.lrn_param().norm_region() == prototxt::Lrn::WITHIN_CHANNEL)
        layer.type = LayerType::spatial_lrn;
      layer.uses_own_engine = message.lrn_param().engine() == prototxt::CAFFE;
      break;
    case LayerType::scale:
      require_modelled(scale.axis() == 1 && scale.num_axes() == 1,
                       "a scale that is not by channel");
      layer.bias = scale.bias_term();
      break;
    case LayerType::eltwise:
      layer.keeps_indices = message.eltwise_param().operation() == prototxt::Eltwise::MAX;
      break;
    case LayerType::concat:
      layer.axis = concat.has_axis() ? concat.axis() : concat.concat_dim();
      break;
    case LayerType::flatten:
      require_modelled(
          message.flatten_param().axis() == 1 && message.flatten_param().end_axis() == -1,
          "flattening only some axes");
      break;
    default: break;
  }
}

}  // namespace

bool is_unchecked_type(const std::string& type) { return unchecked_types().contains(type); }

std::vector<LayerAndBatch> read_caffe_layer(const prototxt::Layer& layer) {
  constexpr int kMostBlobs = 256;
  CaffeLayer read{.type = type_of(layer), .name = layer.name()};
  require_modelled(layer.bottom_size() + layer.top_size() <= kMostBlobs,
                   "so many bottoms and tops");
  read.bottoms.assign(layer.bottom().begin(), layer.bottom().end());
  read.tops.assign(layer.top().begin(), layer.top().end());
  if (read.type == LayerType::data) return {read_data(layer, std::move(read))};
  if (read.type == LayerType::input) return read_inputs(layer, read);

  const auto is_one_of = [&](const std::set<LayerType>& types) {
    return types.contains(read.type);
  };
  using enum CaffeLayer::Type;
  require_modelled(
      read.bottoms.size() <= 1 || is_one_of({eltwise, concat, crop, softmax_loss, plain_loss,
                                             accuracy, prior_box, multibox_loss, detection_output}),
      "this type with several bottoms");
  require_modelled(read.tops.size() <= 1 || is_one_of({split, slice, accuracy}),
                   "this type with several tops");
  read_settings(layer, read);
  return {{std::move(read)}};
}

}  // namespace oombench::inline workloads
