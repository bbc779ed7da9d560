#include "workloads/import/darknet/cfg_layers.hpp"

#include <algorithm>
#include <set>

namespace oombench::inline workloads {
namespace {

using CfgType = DarknetLayer::Type;
using CfgTypes = std::map<std::string, CfgType>;

constexpr int kMostFilters = 1 << 24;
constexpr int kLargestWindow = 1 << 12;

/// Some stand in for layers that own the same buffers.
const CfgTypes& original_types() {
  static const CfgTypes kTypes = {{"convolutional", CfgType::convolutional},
                                  {"conv", CfgType::convolutional},
                                  {"connected", CfgType::connected},
                                  {"conn", CfgType::connected},
                                  {"local", CfgType::local},
                                  {"maxpool", CfgType::maxpool},
                                  {"max", CfgType::maxpool},
                                  {"avgpool", CfgType::avgpool},
                                  {"avg", CfgType::avgpool},
                                  {"shortcut", CfgType::shortcut},
                                  {"activation", CfgType::shortcut},
                                  {"route", CfgType::route},
                                  {"upsample", CfgType::upsample},
                                  {"reorg", CfgType::reorg},
                                  {"crop", CfgType::crop},
                                  {"dropout", CfgType::dropout},
                                  {"batchnorm", CfgType::batchnorm},
                                  {"normalization", CfgType::normalization},
                                  {"lrn", CfgType::normalization},
                                  {"softmax", CfgType::softmax},
                                  {"soft", CfgType::softmax},
                                  {"logistic", CfgType::softmax},
                                  {"cost", CfgType::cost},
                                  {"yolo", CfgType::yolo},
                                  {"region", CfgType::region},
                                  {"detection", CfgType::detection}};
  return kTypes;
}

const CfgTypes& fork_types() {
  static const CfgTypes kTypes = {{"sam", CfgType::shortcut},
                                  {"scale_channels", CfgType::route},
                                  {"gaussian_yolo", CfgType::yolo},
                                  {"local_avgpool", CfgType::maxpool},
                                  {"reorg3d", CfgType::reorg}};
  return kTypes;
}

CfgType type_of(const CfgSection& section) {
  for (const CfgTypes* types : {&original_types(), &fork_types()}) {
    if (types->contains(section.name())) return types->at(section.name());
  }
  section.refuse("", "is not a layer that oombench knows");
}

/// The fork's smooth activations, whose gradient needs a copy of their input.
bool keeps_activation_input(const CfgSection& section) {
  static const std::set<std::string> kNames = {"mish", "hard_mish", "swish"};
  return kNames.contains(section.word("activation", ""));
}

/// Darknet would only warn of any other, and take ReLU, which may need less memory than was meant.
void require_known_activation(const CfgSection& section) {
  static const std::string kNames =
      " elu gelu hard_mish hardtan leaky lhtan linear loggy logistic mish normalize_channels"
      " normalize_channels_softmax normalize_channels_softmax_maxval plse ramp relie relu relu6"
      " revleaky selu stair swish tanh ";
  if (kNames.find(" " + section.word("activation", "linear") + " ") == std::string::npos)
    section.refuse("activation", "is not an activation that Darknet knows");
}

void read_window(const CfgSection& section, DarknetLayer& layer) {
  const bool pools = layer.type == CfgType::maxpool;
  layer.stride = section.integer("stride", 1, 1, kLargestWindow);
  layer.size = section.integer("size", pools ? layer.stride : 1, 1, kLargestWindow);
  layer.padding = section.integer("padding", pools ? layer.size - 1 : 0, 0, kLargestWindow);
  if (!pools && section.flag("pad")) layer.padding = layer.size / 2;
}

/// What a detector's last layer must be fed, and how many numbers a detection layer's truth has.
void read_detector(const CfgSection& section, DarknetLayer& layer) {
  const bool is_detection = layer.type == CfgType::detection;
  const std::int64_t classes = section.integer("classes", is_detection ? 1 : 20, 0, kMostFilters);
  std::int64_t coords = section.name() == "gaussian_yolo" ? 8 : 4;
  if (layer.type != CfgType::yolo)
    coords = section.integer("coords", is_detection ? 1 : 4, 0, 1024);
  if (is_detection) {
    const std::int64_t side = section.integer("side", 7, 1, kLargestWindow);
    layer.filters = side * side * (1 + coords + classes);
    return;
  }
  const std::int64_t anchors = layer.type == CfgType::yolo && section.has("mask")
                                   ? std::ssize(section.integers("mask"))
                                   : section.integer("num", 1, 1, 1024);
  layer.input_channels = anchors * (1 + coords + classes);
}

}  // namespace

void refuse_unmodelled(const CfgSection& section, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (section.word(key, "0") != "0")
      section.refuse(key, "changes memory in a way that oombench does not model");
  }
}

DarknetLayer read_cfg_layer(const CfgSection& section) {
  DarknetLayer layer{.type = type_of(section), .line = section.line()};
  refuse_unmodelled(section, {"binary", "xnor", "antialiasing", "maxpool_depth", "stride_x",
                              "stride_y", "reverse", "extra", "assisted_excitation"});
  layer.batch_normalize = section.flag("batch_normalize") || section.flag("cbn");
  require_known_activation(section);
  const bool is_shortcut = layer.type == CfgType::shortcut;
  layer.activated = section.word("activation", is_shortcut ? "linear" : "logistic") != "linear";
  layer.keeps_activation_input = keeps_activation_input(section);
  layer.groups = section.integer("groups", 1, 1, kMostFilters);
  switch (layer.type) {
    case CfgType::convolutional:
    case CfgType::local:
      layer.filters = section.integer("filters", 1, 1, kMostFilters);
      [[fallthrough]];
    case CfgType::maxpool: read_window(section, layer); break;
    case CfgType::connected: layer.filters = section.integer("output", 1, 1, kMostFilters); break;
    case CfgType::upsample: layer.stride = section.integer("stride", 2, 1, kLargestWindow); break;
    case CfgType::reorg: layer.stride = section.integer("stride", 1, 1, kLargestWindow); break;
    case CfgType::shortcut:
    case CfgType::route: {
      const char* key = section.name() == "route" ? "layers" : "from";
      layer.sources = section.integers(key);
      if (layer.sources.empty() && section.name() != "activation")
        section.refuse(key, "must name a layer");
      break;
    }
    case CfgType::crop:
      layer.crop_height = section.integer("crop_height", 1, 1, kMostFilters);
      layer.crop_width = section.integer("crop_width", 1, 1, kMostFilters);
      break;
    case CfgType::yolo:
    case CfgType::region:
    case CfgType::detection: read_detector(section, layer); break;
    default: break;
  }
  return layer;
}

bool needs_the_fork(const CfgSection& section) {
  static const std::vector<std::string> kKeys = {
      "mosaic",          "cutmix",           "mixup",        "blur",
      "letter_box",      "ema_alpha",        "scale_x_y",    "iou_loss",
      "iou_normalizer",  "cls_normalizer",   "nms_kind",     "new_coords",
      "group_id",        "dilation",         "weights_type", "dropblock",
      "resize_step",     "label_smooth_eps", "cbn",          "adversarial_lr",
      "optimized_memory"};
  return fork_types().contains(section.name()) ||
         (section.name() == "route" && section.has("groups")) || keeps_activation_input(section) ||
         std::any_of(kKeys.begin(), kKeys.end(), [&](const auto& key) { return section.has(key); });
}

}  // namespace oombench::inline workloads
