#include "workloads/import/onnx/loss.hpp"

#include "workloads/frameworks/eager/autograd.hpp"

namespace oombench::onnx {
namespace {

/// A map with no more channels than this is taken for a picture, and not for scores.
constexpr std::int64_t kMostColours = 4;

Tensor loss_on(Translation& translation, Tensor output) {
  Builder& net = translation.net;
  const std::int64_t classes = output.rank() < 2 ? 0 : output.size(1).constant().value_or(0);
  if (classes <= (output.rank() == 2 ? 1 : kMostColours))
    return pointwise_loss(Loss::smooth_l1, output, net.input(output.shape()));
  Shape labelled = output.shape();
  labelled.erase(labelled.begin() + 1);
  const Dim rows = translation.sizes.count(labelled);
  const Tensor labels = net.input({rows}, DType::i64, classes);
  return cross_entropy(view(output, {rows, classes}), labels);
}

}  // namespace

Tensor loss_of(Translation& translation, const Tensors& outputs) {
  Builder& net = translation.net;
  const std::vector<bool> learns = gradient_flow(net.graph(), net.graph().nodes);
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  std::optional<Tensor> total;
  for (const Tensor output : outputs) {
    // A training loop has the model's result in a variable, as it has the batch.
    Role& role = net.graph().tensors[output.id()].role;
    if (role == Role::activation) role = Role::input;
    if (!learns[output.id()]) continue;
    const Tensor loss = loss_on(translation, output);
    total = total ? *total + loss : loss;
  }
  require(total.has_value(),
          "no output has a gradient with respect to a weight, so it cannot be trained; export it "
          "without its post-processing, or give -p mode=infer");
  return *total;
}

}  // namespace oombench::onnx
