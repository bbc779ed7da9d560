#include "workloads/frameworks/caffe/caffe.hpp"

#include <algorithm>
#include <map>

#include "workloads/frameworks/caffe/layers.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {
namespace {

class CaffeWriter {
  using Type = CaffeLayer::Type;

 public:
  CaffeWriter(Builder& net, const std::vector<CaffeLayer>& layers, const Arguments& arguments)
      : state_{net, Passes(net), arguments.word("caffe") == "2014",
               arguments.word("engine") == "cudnn"},
        layers_(layers),
        adam_(arguments.word("optimizer") == "adam") {
    net.require(!(state_.of_2014 && state_.cudnn), "the Caffe of 2014 has no cuDNN engine");
    std::map<std::string, std::size_t> writers;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      for (const std::string& name : layers[i].bottoms) ++readers_[{writers[name], name}];
      for (const std::string& name : layers[i].tops) writers[name] = i;
    }
  }

  void write() {
    for (at_ = 0; at_ < layers_.size(); ++at_) {
      const CaffeLayer& layer = layers_[at_];
      try {
        write_and_publish(layer);
      } catch (const InvalidNetwork& error) {
        throw invalid_at_line(layer.line, error.what());
      }
    }
    if (!net_.training()) return;
    if (!state_.of_2014) clear_gradients_first();
    passes_.run_backward();
    update();
  }

 private:
  void write_and_publish(const CaffeLayer& layer) {
    const auto scope = passes_.layer(layer.name);
    if (layer.type == Type::data || layer.type == Type::input) return data(layer);
    if (layer.type == Type::accuracy) return;
    net_.require(!layer.bottoms.empty(), "it has no bottom");
    std::vector<Blob> bottoms;
    for (const std::string& name : layer.bottoms) bottoms.push_back(read(name));
    if (layer.type == Type::split) {
      const auto shares = shares_of(bottoms[0], std::ssize(layer.tops));
      for (std::size_t i = 0; i < layer.tops.size(); ++i)
        publish(layer.tops[i], shares.at(i % shares.size()));
      return;
    }
    net_.require(bottoms[0].value.rank() >= 2, "its bottom needs a batch and channels");
    if (layer.type == Type::slice) {
      const std::vector<Blob> tops = write_caffe_slice(state_, layer, bottoms[0]);
      for (std::size_t i = 0; i < tops.size(); ++i) publish(layer.tops[i], tops[i]);
      return;
    }
    const Blob top = write_caffe_layer(state_, layer, bottoms);
    if (!layer.tops.empty()) publish(layer.tops[0], top);
  }

  // Caffe 1.0 puts a Split layer after a blob that several read: each reader has its own gradient.
  void publish(const std::string& name, const Blob& top) {
    const auto readers = readers_.find({at_, name});
    blobs_[name] =
        shares_of(top, state_.of_2014 || readers == readers_.end() ? 1 : readers->second);
  }

  std::vector<Blob> shares_of(const Blob& top, std::int64_t readers) {
    if (readers < 2 || !top.gradient) return {top};
    std::vector<Blob> shares;
    for (; readers > 0; --readers) shares.push_back({top.value, passes_.buffer(top.value.shape())});
    passes_.on_backward([this, shares, total = *top.gradient] {
      net_.emit(Op::copy, {*shares[0].gradient}, {total});
      for (std::size_t i = 1; i < shares.size(); ++i)
        net_.emit(Op::binary, {total, *shares[i].gradient}, {total});
    });
    return shares;
  }

  Blob read(const std::string& name) {
    const auto found = blobs_.find(name);
    net_.require(found != blobs_.end(),
                 "no earlier layer has its bottom, '" + name + "', as a top");
    const Blob share = found->second.back();
    if (found->second.size() > 1) found->second.pop_back();
    return share;
  }

  void data(const CaffeLayer& layer) {
    Shape shape = {Dim::batch()};
    shape.insert(shape.end(), layer.sample_shape.begin(), layer.sample_shape.end());
    const bool prefetches = layer.type == Type::data && !state_.of_2014;
    // An input of one number a sample is a label.
    if (element_count(shape) == Dim::batch() && layer.type == Type::input) {
      const Tensor labels = passes_.buffer({Dim::batch()}, DType::i32);
      passes_.upload(labels);
      return publish(layer.tops.at(0), {labels});
    }
    Tensors batch;
    for (int i = 0; i < (prefetches ? layer.prefetched_batches : 1); ++i) {
      const auto phase = net_.phase(prefetches ? Phase::load : Phase::forward);
      batch = {passes_.buffer(shape), passes_.buffer({Dim::batch()}, DType::i32)};
      batch.erase(batch.begin() + std::min<std::int64_t>(std::ssize(layer.tops), 2), batch.end());
      for (const Tensor tensor : prefetches ? batch : Tensors{}) passes_.fill(tensor);
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      passes_.upload(batch[i]);
      publish(layer.tops[i], {batch[i]});
    }
  }

  void clear_gradients_first() {
    std::vector<Node>& nodes = net_.graph().nodes;
    const auto forward_nodes = std::ssize(nodes);
    for (const auto& [layer, weight] : state_.weights) {
      const auto scope = net_.layer(layer);
      passes_.fill(*weight.gradient);
    }
    std::rotate(nodes.begin(), nodes.begin() + forward_nodes, nodes.end());
  }

  void update() {
    const auto phase = net_.phase(Phase::update);
    for (const auto& [layer, weight] : state_.weights) {
      const auto scope = net_.layer(layer);
      const Tensor history = passes_.scratch(weight.value.shape());
      if (adam_) passes_.scratch(weight.value.shape());
      net_.emit(Op::sgd, {*weight.gradient}, {weight.value, history});
    }
  }

  CaffeNetState state_;
  Builder& net_ = state_.net;
  Passes& passes_ = state_.passes;
  const std::vector<CaffeLayer>& layers_;
  bool adam_;
  std::size_t at_ = 0;
  std::map<std::string, std::vector<Blob>> blobs_;  ///< What each remaining reader gets.
  /// How many layers read each top of each layer.
  std::map<std::pair<std::size_t, std::string>, std::int64_t> readers_;
};

}  // namespace

void write_caffe(Builder& net, const std::vector<CaffeLayer>& layers, const Arguments& arguments) {
  CaffeWriter(net, layers, arguments).write();
}

std::vector<Parameter> with_caffe_parameters(std::vector<Parameter> own,
                                             const CaffeDefaults& defaults) {
  own.insert(
      own.end(),
      {choice("caffe", {"1.0", "2014"}, "the release whose rules apply", defaults.of_2014 ? 1 : 0),
       choice("engine", {"caffe", "cudnn"}, "Caffe's own convolutions, or cuDNN's"),
       number("test_batch", defaults.test_batch, 1, 1 << 20,
              "the batch of the test net, which stays resident"),
       number("test_interval", defaults.test_interval, 0, 1'000'000'000,
              "test after this many steps; 0: no test net"),
       choice("test_initialization", {"true", "false"}, "1.0 also tests before it trains",
              defaults.test_initialization ? 0 : 1)});
  return with_common_parameters(std::move(own),
                                {.mode = defaults.mode, .optimizer = defaults.optimizer});
}

}  // namespace oombench::inline workloads
