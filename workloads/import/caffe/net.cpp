#include "workloads/import/caffe/net.hpp"

#include <algorithm>

#include "workloads/core/graph/errors.hpp"
#include "workloads/import/caffe/layer_settings.hpp"
#include "workloads/import/caffe/upgrade.hpp"
#include "workloads/import/limits.hpp"

namespace oombench::inline workloads {
namespace {

bool meets(const prototxt::State& state, const prototxt::Rule& rule) {
  const auto is_on = [&](const std::string& stage) {
    return std::count(state.stage().begin(), state.stage().end(), stage) > 0;
  };
  return (!rule.has_phase() || rule.phase() == state.phase()) &&
         (!rule.has_min_level() || state.level() >= rule.min_level()) &&
         (!rule.has_max_level() || state.level() <= rule.max_level()) &&
         std::all_of(rule.stage().begin(), rule.stage().end(), is_on) &&
         std::none_of(rule.not_stage().begin(), rule.not_stage().end(), is_on);
}

bool is_included(const prototxt::Layer& layer, const prototxt::State& state) {
  const auto any_met = [&](const auto& rules) {
    return std::any_of(rules.begin(), rules.end(),
                       [&](const auto& rule) { return meets(state, rule); });
  };
  return layer.include().empty() ? !any_met(layer.exclude()) : any_met(layer.include());
}

class NetReader {
 public:
  NetReader(const Prototxt& source, prototxt::State state)
      : source_(source), state_(std::move(state)) {}

  CaffeNet read(const prototxt::File& file) {
    if (file.layer_size() + file.layers_size() + file.input_size() > kMostModelLayers)
      source_.refuse(0, "it has more than " + std::to_string(kMostModelLayers) + " layers");
    if (file.layer_size() > 0 && file.layers_size() > 0)
      source_.refuse(source_.line_of(file.layers(0)),
                     "it mixes 'layer' and 'layers', as Caffe forbids");
    net_.label = source_.label();
    add_declared_inputs(file);
    for (const auto& layer : file.layer()) add(layer, source_.line_of(layer), batch_place(layer));
    for (const auto& old : file.layers()) {
      net_.of_2014 = net_.of_2014 || old.has_layer();
      add(upgraded(old), source_.line_of(old),
          old.has_layer() ? place_of(old.layer(), "batchsize") : batch_place(old));
    }
    source_.refuse_unknown_fields();
    if (net_.batch == 0) source_.refuse(0, "it has no data or input layer for " + phase_name());
    return net_;
  }

 private:
  [[nodiscard]] std::string phase_name() const { return std::string{Phase_Name(state_.phase())}; }

  /// Advice speaks of batch_size, so any other field is named.
  [[nodiscard]] std::string place_of(const google::protobuf::Message& message,
                                     const std::string& field) const {
    const std::string file = net_.label.substr(net_.label.rfind('/') + 1);
    return (field == "batch_size" ? "" : field + " in ") + (file.empty() ? "" : file + ", ") +
           "line " + std::to_string(source_.line_of(message, field));
  }

  template <typename Layer>
  [[nodiscard]] std::string batch_place(const Layer& layer) const {
    if (layer.has_image_data_param()) return place_of(layer.image_data_param(), "batch_size");
    return layer.has_data_param() ? place_of(layer.data_param(), "batch_size")
                                  : place_of(layer, "input_param");
  }

  /// `input: "data"` with four `input_dim`, or with an `input_shape`.
  void add_declared_inputs(const prototxt::File& file) {
    if (file.input().empty()) return;
    prototxt::Layer layer;
    layer.set_name("input");
    layer.set_type("Input");
    *layer.mutable_top() = file.input();
    auto& shapes = *layer.mutable_input_param()->mutable_shape();
    shapes = file.input_shape();
    for (int i = 0; i < file.input_dim_size(); ++i)
      (i % 4 == 0 ? shapes.Add() : &*shapes.rbegin())->add_dim(file.input_dim(i));
    add(layer, source_.line_of(file, "input"),
        place_of(file, file.input_dim().empty() ? "input_shape" : "input_dim"));
  }

  void add(const prototxt::Layer& layer, int line, const std::string& place_of_batch) {
    net_.has_rules = net_.has_rules || layer.include_size() + layer.exclude_size() > 0;
    if (!is_included(layer, state_)) return;
    if (is_unchecked_type(layer.type())) net_.unchecked_types.insert(layer.type());
    net_.has_loss = net_.has_loss || layer.type().ends_with("Loss") ||
                    std::any_of(layer.loss_weight().begin(), layer.loss_weight().end(),
                                [](float weight) { return weight != 0; });
    try {
      for (LayerAndBatch& read : read_caffe_layer(layer)) {
        read.layer.line = line;
        net_.layers.push_back(std::move(read.layer));
        if (read.batch > 0) take_batch(read.batch, place_of_batch);
      }
    } catch (const InvalidNetwork& error) {
      source_.refuse(line, "layer '" + layer.name().substr(0, 60) + "': " + error.what());
    }
  }

  void take_batch(std::int64_t batch, const std::string& place) {
    if (net_.batch == batch) return;
    if (net_.batch > 0)
      throw InvalidNetwork("its batch differs from the " + std::to_string(net_.batch) + " of " +
                           net_.batch_place);
    net_.batch = batch;
    net_.batch_place = place;
  }

  const Prototxt& source_;
  prototxt::State state_;
  CaffeNet net_;
};

}  // namespace

CaffeNet read_caffe_net(const Prototxt& source, const prototxt::File& net, prototxt::Phase phase,
                        const prototxt::State& state) {
  prototxt::State merged = net.state();
  merged.MergeFrom(state);
  merged.set_phase(phase);
  return NetReader(source, merged).read(net);
}

}  // namespace oombench::inline workloads
