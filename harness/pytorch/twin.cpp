#include "harness/pytorch/twin.hpp"

#include <fmt/core.h>

#include <set>

#include "harness/base/text.hpp"

namespace oombench::pytorch {
namespace {

void require_settable(const std::string& key, const SettingValue& value) {
  // The last five do nothing while those below are off.
  static const std::set<std::string> any_value = {
      "cublas_workspace", "scale",     "size",     "classes",   "min_side",
      "max_side",         "height",    "width",    "instances", "nccl_reserve",
      "val_batch",        "val_steps", "val_grad", "epoch_keep"};
  static const std::map<std::string, std::set<std::string>> choices = {
      {"mode", {"train", "infer"}},
      {"optimizer", {"sgd", "adam", "adamw"}},
      {"checkpoint", {"false", "true"}},
      {"zero_grad", {"none", "keep"}},
      {"layout", {"nchw", "channels_last"}},
      {"conv_search", {"heuristic", "benchmark"}},
      {"grouping", {"orientation", "none"}},
      {"mask_regions", {"0"}},
      {"ranks", {"1"}},
      {"val_every", {"0"}},
      {"epoch_steps", {"0"}},
      {"outside_pool", {"0"}}};
  if (any_value.contains(key) ||
      (choices.contains(key) && choices.at(key).contains(to_text(value))))
    return;
  throw NoTwin(fmt::format("the parameter {} cannot be set in torchvision",
                           in_quotes(key + "=" + to_text(value))));
}

engine::AllocatorConfig allocator_of(const CellSettings& cell) {
  try {
    auto allocator = engine::AllocatorConfig::parse(cell.allocator);
    if (allocator.kind != engine::AllocatorKind::bfc) return allocator;
  } catch (const UsageError& error) {
    throw NoTwin(error.what());
  }
  throw NoTwin("PyTorch has no allocator " + in_quotes(cell.allocator));
}

}  // namespace

bool Twin::draws_too_few_regions() const {
  return family == "mask_rcnn" && to_text(cell.parameters.at("mode")) == "train";
}

Twin twin_of(const CellSettings& cell) {
  static const std::map<std::string, std::pair<std::string, std::string>> networks = {
      {"resnet18", {"classifier", "resnet18"}},
      {"resnet50", {"classifier", "resnet50"}},
      {"resnet101", {"classifier", "resnet101"}},
      {"resnet152", {"classifier", "resnet152"}},
      {"vgg16", {"classifier", "vgg16"}},
      {"mobilenet-v2", {"classifier", "mobilenet_v2"}},
      {"mask-rcnn", {"mask_rcnn", "resnet50"}},
      {"retinanet", {"retinanet", "resnet50"}},
      {"convnext-tiny", {"classifier", "convnext_tiny"}},
      {"vit-b-16", {"classifier", "vit_b_16"}},
      {"unet3d", {"unet3d", "dynunet"}},
      {"faster-rcnn", {"faster_rcnn", "resnet50"}},
      {"yolov8", {"yolo", "yolov8"}}};
  const auto found = networks.find(cell.workload);
  if (found == networks.end())
    throw NoTwin("it is not among the networks built from torchvision, MONAI and Ultralytics");
  if (cell.precision != "fp32" && cell.precision != "amp" && cell.precision != "amp-bf16")
    throw NoTwin("the precision " + in_quotes(cell.precision) + " is unknown");
  if (cell.leak_bytes > 0) throw NoTwin("a leak cannot be set in torchvision");
  for (const char* key : {"classes", "mode", "optimizer", "zero_grad", "layout"}) {
    if (!cell.parameters.contains(key))
      throw NoTwin(fmt::format("the parameter {} is missing", key));
  }
  for (const auto& [key, value] : cell.parameters) require_settable(key, value);
  return {cell, found->second.first, found->second.second, allocator_of(cell)};
}

}  // namespace oombench::pytorch
