#include "workloads/frameworks/eager/gradient_rules.hpp"

#include "workloads/core/graph/ops.hpp"

namespace oombench::inline workloads {
namespace {

class Rule {
 public:
  Rule(const Node& node, Tensor incoming, const std::vector<bool>& wanted)
      : net_(incoming.net()),
        node_(node),
        settings_(node.attributes),
        g_(incoming),
        wanted_(wanted),
        result_(node.inputs.size()) {}

  Gradients apply() && {
    switch (node_.op) {
      case Op::convolution: convolution(); break;
      case Op::matmul: matrix_product(); break;
      case Op::batch_norm: batch_norm(); break;
      case Op::layer_norm: layer_norm(); break;
      case Op::attention: attention(); break;
      case Op::sparse_convolution: sparse_convolution(); break;
      case Op::binary: binary_function(); break;
      case Op::concat: concatenation(); break;
      case Op::put: row_replacement(); break;
      default:
        net_.require(wanted_[0], "only its first input can have a gradient");
        result_[0] = of_first_input();
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Tensor in(std::size_t i) const { return {net_, node_.inputs.at(i)}; }
  [[nodiscard]] Tensor out(std::size_t i) const { return {net_, node_.outputs.at(i)}; }
  [[nodiscard]] bool wants(std::size_t i) const { return i < wanted_.size() && wanted_[i]; }
  [[nodiscard]] Tensor like(Tensor x) const { return net_.declare(x.shape(), x.type()); }

  /// The operator's own backward direction, reading `saved` after the incoming gradient.
  Tensor backward(Tensors saved, std::size_t input = 0, Direction direction = Direction::backward) {
    saved.insert(saved.begin(), g_);
    return net_.emit(node_.op, saved, {like(in(input))}, settings_, direction);
  }

  [[nodiscard]] Tensors saved_operands() const {
    Tensors saved;
    for (const Operand operand : traits_of(node_.op).saved) {
      if (operand == Operand::input0 || operand == Operand::input1)
        saved.push_back(in(operand == Operand::input0 ? 0 : 1));
      if (operand == Operand::output0 || operand == Operand::output1)
        saved.push_back(out(operand == Operand::output0 ? 0 : 1));
    }
    return saved;
  }

  Tensor of_first_input() {
    if (traits_of(node_.op).gradient == Gradient::backward) return backward(saved_operands());
    const Tensor x = in(0);
    switch (node_.op) {
      case Op::view:
        if (settings_.extent == 0) return view(g_, x.shape());
        return window(g_, settings_.axis, 0, x.size(settings_.axis));  // It was a view of a part.
      case Op::copy: return settings_.permutation.empty() ? g_ : unpermuted();
      case Op::window:
        return window(g_, settings_.axis, 0 - settings_.extent, x.size(settings_.axis));
      case Op::resize: return backward(settings_.average ? Tensors{x} : Tensors{});
      case Op::unary: return unary_function();
      case Op::gather:
        return scatter_add(g_, in(1), x.shape(), settings_.axis, settings_.batch_axes);
      case Op::scatter_add: return gather(g_, in(1), settings_.axis, settings_.batch_axes);
      default: net_.require(false, "its operator has no gradient"); return g_;
    }
  }

  Tensor unpermuted() {
    std::vector<int> inverse(settings_.permutation.size());
    for (int i = 0; i < std::ssize(inverse); ++i) inverse.at(settings_.permutation[i]) = i;
    return permute(g_, inverse);
  }

  // Autograd's CopySlices, for a function that overwrote a view.
  Tensor through_copies() {
    const Tensor whole = convert(g_, g_.type());
    const Tensor slice = convert(g_, g_.type());
    const Tensor gradient =
        net_.emit(Op::unary, {slice, out(0)}, {like(slice)}, settings_, Direction::backward);
    net_.emit(Op::copy, {gradient}, {whole});
    net_.hold({slice});
    return whole;
  }

  Tensor unary_function() {
    if (settings_.strided) return through_copies();
    switch (saved_by(settings_.unary)) {
      case Saved::input: return backward({in(0)});
      case Saved::output: return backward({out(0)});
      case Saved::nothing: break;
    }
    return settings_.unary == Unary::scale ? g_ * settings_.scalar : g_;
  }

  // Input and weight are both saved, whichever of them has a gradient.
  void convolution() {
    if (wants(0)) result_[0] = backward({in(1), in(0)});
    if (wants(1)) result_[1] = backward({in(0), in(1)}, 1, Direction::backward_weights);
    if (wants(2)) {
      std::vector<int> all_but_channels = {0};
      for (int axis = 2; axis < g_.rank(); ++axis) all_but_channels.push_back(axis);
      result_[2] = view(sum(g_, all_but_channels), in(2).shape());
    }
  }

  void matrix_product() {
    const bool left = settings_.transpose_left;
    const bool right = settings_.transpose_right;
    if (wants(0)) {
      result_[0] = left ? matmul(in(1), g_, {right, true}) : matmul(g_, in(1), {false, !right});
    }
    if (wants(1)) {
      result_[1] = right ? matmul(g_, in(0), {true, left}) : matmul(in(0), g_, {!left, false});
    }
    if (wants(2)) result_[2] = g_;
  }

  void batch_norm() {
    const Tensor mean = settings_.training ? out(1) : in(3);
    const Tensor spread = settings_.training ? out(2) : in(4);
    const Tensors outputs = {like(in(0)), like(in(1)), like(in(2))};
    net_.emit(Op::batch_norm, {g_, in(0), in(1), mean, spread}, outputs, settings_,
              Direction::backward);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (wants(i)) result_[i] = outputs[i];
    }
  }

  void layer_norm() {
    Tensors inputs = {g_, in(0), out(1), out(2)};
    Tensors outputs = {like(in(0)), like(out(1)), like(out(1))};
    if (node_.inputs.size() > 1) {
      inputs.push_back(in(1));
      outputs.insert(outputs.end(), {like(in(1)), like(in(2))});
    }
    net_.emit(Op::layer_norm, inputs, outputs, settings_, Direction::backward);
    if (wants(0)) result_[0] = outputs[0];
    if (wants(1)) result_[1] = outputs[3];
    if (wants(2)) result_[2] = outputs[4];
  }

  /// The sums for dq, which the kernels keep in fp32 and in whole tiles.
  [[nodiscard]] Shape attention_scratch() const {
    const Shape queries = in(0).shape();
    const auto tiled = [&](std::int64_t tokens, std::int64_t features) {
      return Shape{queries[0], ceil_divide(queries[1], tokens) * tokens,
                   ceil_divide(queries[2], features) * features};
    };
    if (settings_.attention == AttentionKernel::cudnn) return tiled(1, 1);
    return settings_.attention == AttentionKernel::flash ? tiled(128, 32) : tiled(64, 64);
  }

  void attention() {
    const bool copies = settings_.strided && settings_.attention != AttentionKernel::cudnn;
    const Tensor g = copies ? convert(g_, g_.type()) : g_;
    const bool copies_result = copies && settings_.attention == AttentionKernel::flash;
    const Tensor y = copies_result ? convert(out(0), out(0).type()) : out(0);
    Tensors inputs = {g, in(0), in(1), in(2), y, out(1)};
    Tensors outputs = {like(in(0)), like(in(1)), like(in(2)),
                       net_.declare({in(0).size(0), in(0).size(1)}, DType::f32),
                       net_.declare(attention_scratch(), DType::i32)};
    for (std::size_t mask = 3; mask < node_.inputs.size(); ++mask) {
      inputs.push_back(in(mask));
      if (!wants(mask)) continue;
      // A learnt bias gets a gradient for every pair of tokens, which is then summed.
      const Shape pairs = {in(0).size(0), in(0).size(1), in(1).size(1)};
      inputs.push_back(full(net_, pairs, g_.type(), 0));
      result_[mask] = full(net_, in(mask).shape(), in(mask).type(), 0);
    }
    net_.emit(Op::attention, inputs, outputs, settings_, Direction::backward);
    for (std::size_t i = 0; i < 3; ++i) {
      if (wants(i)) result_[i] = outputs[i];
    }
  }

  // spconv computes the gradient of its input even where nothing needs it.
  void sparse_convolution() {
    const Tensor of_input = backward({in(1), in(2), out(1)});
    if (wants(0)) result_[0] = of_input;
    if (wants(1)) result_[1] = backward({in(0), in(2), of_input}, 1, Direction::backward_weights);
  }

  void binary_function() {
    if (wants(1)) result_[1] = of_operand(1);
    if (wants(0)) result_[0] = of_operand(0);
  }

  Tensor of_operand(std::size_t i) {
    const Tensor own = in(i);
    const Tensor other = in(1 - i);
    switch (settings_.binary) {
      case Binary::subtract: return i == 0 ? g_ : g_ * -1.0;
      case Binary::multiply: return g_ * other;
      case Binary::divide: {
        if (i == 0) return g_ / other;
        const Tensor negated = g_ * -1.0;
        return negated * (other / own / own);
      }
      case Binary::maximum: return g_ * binary(Binary::greater, own, other);
      case Binary::minimum: return g_ * binary(Binary::greater, other, own);
      default: return g_;
    }
  }

  void concatenation() {
    Dim start = 0;
    for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
      const Dim length = in(i).size(settings_.axis);
      if (wants(i)) {
        result_[i] = settings_.strided ? narrow(g_, settings_.axis, length)
                                       : window(g_, settings_.axis, start, length);
      }
      start = start + length;
    }
  }

  void row_replacement() {
    if (wants(0)) result_[0] = backward({in(2)});
    if (wants(1)) result_[1] = gather(g_, in(2));
  }

  Builder& net_;
  const Node& node_;
  const Attributes& settings_;
  Tensor g_;
  const std::vector<bool>& wanted_;
  Gradients result_;
};

}  // namespace

bool is_differentiable(const Graph& graph, const Node& node) {
  if (node.outputs.empty() || !is_floating(graph.tensors[node.outputs[0]].type)) return false;
  return traits_of(node.op).gradient != Gradient::cut;
}

Gradients differentiate_node(const Node& node, Tensor incoming, const std::vector<bool>& wanted) {
  return Rule(node, incoming, wanted).apply();
}

}  // namespace oombench::inline workloads
