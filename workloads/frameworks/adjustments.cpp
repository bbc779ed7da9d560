#include "workloads/frameworks/adjustments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "workloads/frameworks/traits.hpp"

namespace oombench::inline workloads {
namespace {

/// Empty if there is no such parameter.
std::string text_of(const ParameterValues& values, const std::string& key) {
  if (!values.contains(key)) return "";
  return std::visit([](const auto& value) { return fmt::to_string(value); }, values.at(key));
}

/// Of the user's own images, where nothing scales them up.
std::int64_t longest_side_as_given(const Workload& workload, const ParameterValues& values) {
  if (!workload.image_sizes || values.contains("min_side")) return kLargestExtent;
  std::int64_t longest = 0;
  for (const auto& row : workload.image_sizes->rows)
    longest = std::max({longest, row.values[0], row.values[1]});
  return longest;
}

}  // namespace

ParameterValues with_gradients_kept(ParameterValues values) {
  if (text_of(values, "mode") == "train" && values.contains("zero_grad"))
    values["zero_grad"] = "keep";
  return values;
}

std::optional<ParameterValues> with_checkpointing(ParameterValues values) {
  if (text_of(values, "mode") != "train" || text_of(values, "checkpoint") != "false")
    return std::nullopt;
  values["checkpoint"] = "true";
  return values;
}

ParameterValues without_validation_gradients(ParameterValues values) {
  values.at("val_grad") = "false";
  return values;
}

ParameterValues with_validation_batch(const Workload& workload, ParameterValues values,
                                      std::int64_t batch) {
  values.at(traits_of(workload.framework).validation_batch_key) = batch;
  return values;
}

std::vector<CappedInput> input_caps(const Workload& workload, ParameterValues values) {
  constexpr std::int64_t kUsualCap = 1333;
  constexpr std::int64_t kSideStep = 32;
  const std::string& key = workload.input_cap;
  if (key.empty()) return {};
  const auto given = std::get<std::int64_t>(values.at(key));
  const std::int64_t side =
      given > 0 ? given : std::min(kUsualCap, longest_side_as_given(workload, values));
  // Multi-scale training ignores the size that it is given, so it is turned off too.
  const bool resizes = text_of(values, "multiscale") == "true";
  if (resizes) values["multiscale"] = "false";

  std::vector<CappedInput> caps;
  const auto add = [&](std::int64_t cap) {
    values.at(key) = cap;
    if (key == "width") values.at("height") = cap;
    if (cap > 0) caps.push_back({cap, values});
  };
  if (given == 0 || resizes) add(side);
  for (const std::int64_t eighths : {7, 6, 5, 4}) add(side * eighths / 8 / kSideStep * kSideStep);
  return caps;
}

std::string describe_input(const ParameterValues& values, const Job& job) {
  const auto text = [&](const std::string& key) { return text_of(values, key); };
  if (job.recording) return "the script's own";
  if (text("multiscale") == "true" && text("mode") == "train") return "multi-scale";
  if (values.contains("min_side")) {
    const std::string images = values.contains("sizes") ? text("sizes") : "COCO";
    return fmt::format("{}, short side {}, long side {}",
                       text("height") == "0" ? images : text("width") + "x" + text("height"),
                       text("min_side"),
                       text("max_side") == "0" ? "uncapped" : "at most " + text("max_side"));
  }
  if (values.contains("sizes")) return text("sizes");
  const Graph& graph = job.graph;
  std::vector<std::string> extents;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::upload || is_resident(graph.tensors[node.outputs[0]].role)) continue;
    for (const Dim& extent : graph.tensors[node.outputs[0]].shape) {
      if (extent != Dim::batch())
        extents.push_back(extent.constant() ? std::to_string(*extent.constant()) : "N");
    }
    break;
  }
  return fmt::to_string(fmt::join(extents, "x"));
}

}  // namespace oombench::inline workloads
