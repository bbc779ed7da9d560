#include "workloads/import/onnx/onnx.hpp"

#include <memory>

#include "workloads/core/graph/errors.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/import/limits.hpp"
#include "workloads/import/onnx/attention.hpp"
#include "workloads/import/onnx/axes.hpp"
#include "workloads/import/onnx/fusion.hpp"
#include "workloads/import/onnx/loss.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

/// An operation becomes a few nodes, but one with many operands becomes many.
constexpr std::size_t kMostTranslatedNodes = std::size_t{10} * kMostModelLayers;

Model prepared(std::string_view bytes) {
  Model model = read_model(bytes);
  find_weights(model);
  fuse(model);
  return model;
}

void translate(Translation& translation, const Operation& node, const std::vector<ValueId>& held) {
  Builder& net = translation.net;
  const std::string name =
      node.name.empty() ? node.type + "_" + std::to_string(node.index) : node.name;
  const auto layer = net.layer(name);
  try {
    translator_of(node.type)(Step(translation, node));
    require(net.graph().nodes.size() <= kMostTranslatedNodes,
            "the model has more than " + std::to_string(kMostTranslatedNodes) + " tensors by here");
  } catch (const InvalidNetwork& error) {
    std::string_view problem = error.what();
    const std::string named_already = "layer '" + name + "': ";
    if (problem.starts_with(named_already)) problem.remove_prefix(named_already.size());
    refuse(node.title() + ": " + std::string(problem));
  }
  Tensors alive;
  for (const ValueId id : held) {
    const std::optional<Value>& value = translation.values[id];
    if (value && value->tensor && !value->is_weight) alive.push_back(*value->tensor);
  }
  if (!alive.empty()) net.hold(alive);
}

/// All that is known of a model before its arguments are.
class Network {
 public:
  explicit Network(Model model)
      : model_(std::move(model)),
        lifetimes_(model_),
        axes_(model_),
        folding_(batch_norm_folding(model_)) {}

  void define(Builder& net, Inputs& inputs, const Arguments& arguments) const {
    const bool restores = folding_ != Folding::none && arguments.word("batch_norm") == "restore";
    Translation translation{model_, lifetimes_, net, axes_.exported_batch(), restores, folding_};
    translation.values.resize(model_.value_names.size());
    for (const auto& [id, literal] : model_.literals) {
      Value& value = translation.values[id].emplace(value_of(literal));
      value.is_weight = model_.is_weight[id];
    }
    axes_.load(translation, inputs, arguments);
    for (std::size_t i = 0; i < model_.operations.size(); ++i)
      translate(translation, model_.operations[i], lifetimes_.held_until(i));

    Tensors outputs;
    for (const ValueId id : model_.outputs) {
      if (translation.values[id]) outputs.push_back(translation.memory_of(id));
    }
    require(!outputs.empty(), "its outputs are all secondary ones, which are not supported");
    net.set_results(net.training() ? Tensors{loss_of(translation, outputs)} : outputs);
  }

  [[nodiscard]] std::vector<Parameter> parameters() const {
    std::vector<Parameter> own = axes_.parameters();
    if (folding_ != Folding::none) {
      own.push_back(choice("batch_norm", {"exported", "restore"},
                           "leave out the batch norm that the export folded away, or put it back",
                           folding_ == Folding::certain ? 1 : 0));
    }
    return with_eager_parameters(std::move(own));
  }

  [[nodiscard]] std::vector<std::string> notes_for(const Arguments& arguments) const {
    if (arguments.word("mode") == "infer") {
      return {
          "ONNX does not say which tensors PyTorch would still hold, so inference has needed up to "
          "a quarter more than shown. A sweep therefore holds back 25%, unless --headroom says "
          "otherwise. ONNX Runtime and TensorRT are not modelled."};
    }
    std::vector<std::string> notes;
    if (folding_ != Folding::none)
      notes.push_back(folding_note(arguments.word("batch_norm") == "restore"));
    if (model_.outputs.size() > 1) {
      notes.emplace_back(
          "ONNX records no loss, so a plain one is put on each output. A loss that matches boxes "
          "or compares features needs more memory.");
    }
    if (model_.has_doubles)
      notes.emplace_back("Its float64 tensors are counted as float32, at half their size.");
    return notes;
  }

  [[nodiscard]] std::size_t operation_count() const { return model_.operations.size(); }
  [[nodiscard]] bool takes_image_sizes() const { return axes_.has_dynamic_image(); }

 private:
  [[nodiscard]] std::string folding_note(bool restores) const {
    const std::string finding = folding_ == Folding::certain
                                    ? "This export has folded batch norm into its convolutions"
                                    : "This export has no batch norm after its convolutions. If "
                                      "the network has, it was folded into them";
    return finding +
           (restores ? ". Training needs more memory than the folded network, so it was put back "
                       "as an estimate, but any dropout is still missing."
                     : ", so training needs more memory than this shows; -p batch_norm=restore "
                       "estimates it.") +
           " To be exact, export with dynamo=False, training=torch.onnx.TrainingMode.TRAINING and "
           "do_constant_folding=False.";
  }

  Model model_;
  Lifetimes lifetimes_;
  InputAxes axes_;
  Folding folding_;
};

void offer_fused_attention(Workload& workload, Model fused_model) {
  const auto fused = std::make_shared<const Network>(std::move(fused_model));
  workload.parameters.insert(
      workload.parameters.begin(),
      choice("attention", {"plain", "fused"}, "as the file spells it out, or as one kernel"));
  workload.define = [plain = workload.define, fused](Builder& net, Inputs& inputs,
                                                     const Arguments& arguments) {
    if (arguments.word("attention") == "plain") return plain(net, inputs, arguments);
    fused->define(net, inputs, arguments);
  };
  workload.doubt = {"attention",
                    "ONNX does not say whether attention was fused, as "
                    "scaled_dot_product_attention and nn.MultiheadAttention fuse it."};
}

}  // namespace
}  // namespace oombench::onnx

namespace oombench::inline workloads {

Workload read_onnx(const std::string& name, std::string_view bytes) {
  onnx::Model model = onnx::prepared(bytes);
  const auto network = std::make_shared<const onnx::Network>(model);
  onnx::fuse_attention(model);
  Workload workload = {
      .name = name,
      .family = "onnx",
      .summary = "an ONNX model, run as PyTorch would",
      .parameters = network->parameters(),
      .define = [network](Builder& net, Inputs& inputs,
                          const Arguments& arguments) { network->define(net, inputs, arguments); },
      .takes_image_sizes = network->takes_image_sizes(),
      .notes_for = [network](const Arguments& arguments) { return network->notes_for(arguments); },
      .headroom_for =
          [](const Arguments& arguments) {
            return arguments.word("mode") == "infer" ? std::optional(25.0) : std::nullopt;
          }};
  if (model.operations.size() < network->operation_count())
    onnx::offer_fused_attention(workload, std::move(model));
  return workload;
}

}  // namespace oombench::inline workloads
