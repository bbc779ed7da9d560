// Whole compiled programs: every gradient rule and backward kernel against finite differences.

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "tests/harness/gpu/kernels/host_machine.hpp"
#include "workloads/core/graph/layers.hpp"

namespace oombench::test {
namespace {

using namespace gpu;

using Network = std::function<Tensor(Builder&)>;

/// Trains on a randomly weighted sum of what `network` returns. Its weights are `scattered`, which
/// keeps them clear of ties and of zero, and they are never updated.
class Training {
 public:
  Training(const Network& network, const JobOptions& options, bool batch_statistics = true)
      : machine_(job_of(network, options, batch_statistics), 1) {
    machine_.load([&](const Node& /*node*/, const Call& call) { execute(call, backend_); });
    machine_.step(0, [&](const Node& /*node*/, const Call& call) {
      if (call.op == Op::sgd) weights.push_back(call.outputs[0]);
    });
    unsigned seed = 0;
    for (const TensorRef& w : weights) assign(w, scattered(element_count(w), ++seed));
  }

  double loss() {
    double last = 0;
    machine_.step(1, [&](const Node& node, const Call& call) {
      if (node.phase != Phase::forward) return;
      execute(call, backend_);
      if (call.outputs[0].rank == 0) last = element_at(call.outputs[0], 0);
    });
    return last;
  }

  /// Executes a step, showing each call to `inspect` afterwards.
  void step(const std::function<void(const Call&)>& inspect) {
    machine_.step(1, [&](const Node& /*node*/, const Call& call) {
      if (call.op != Op::sgd) execute(call, backend_);
      inspect(call);
    });
  }

  std::vector<Values> gradients() {
    std::vector<Values> result;
    step([&](const Call& call) {
      if (call.op == Op::sgd) result.push_back(values_of(call.inputs[0]));
    });
    return result;
  }

  std::vector<TensorRef> weights;

 private:
  static Job job_of(const Network& network, const JobOptions& options, bool batch_statistics) {
    Job job{.options = options};
    Builder net(job.graph, batch_statistics);
    const Tensor y = network(net);
    net.set_results({sum(y * net.input(y.shape()))});
    return job;
  }

  HostMachine machine_;
  ShuffledBackend backend_;
};

/// Compares a dozen elements of each weight's gradient with central differences.
void check_gradients(Training& training) {
  constexpr float kStep = 0x1p-9F;
  const std::vector<Values> gradients = training.gradients();
  ASSERT_THAT(gradients, testing::Not(testing::IsEmpty()));
  for (std::size_t w = 0; w < gradients.size(); ++w) {
    const TensorRef& weight = training.weights[w];
    const std::int64_t count = element_count(weight);
    EXPECT_THAT(gradients[w], testing::Contains(testing::Ne(0))) << "weight " << w;
    for (std::int64_t sample = 0; sample < std::min<std::int64_t>(count, 12); ++sample) {
      const std::int64_t i = sample * 101 % count;
      auto& element = raw<float>(weight, offset_of_nth(weight, i));
      const float original = std::exchange(element, element + kStep);
      const double above = training.loss();
      element = original - kStep;
      const double slope = (above - training.loss()) / (2 * kStep);
      element = original;
      EXPECT_NEAR(gradients[w][i], slope, 0.01 * (1 + std::abs(slope))) << w << "[" << i << "]";
    }
  }
}

class Programs : public testing::TestWithParam<Layout> {
 protected:
  static void check(const Network& network, bool batch_statistics = true) {
    Training training(network, {.layout = GetParam()}, batch_statistics);
    check_gradients(training);
  }

  /// For a function of one weight.
  static void check(const Shape& shape, const std::function<Tensor(Tensor)>& function) {
    check([&](Builder& net) { return function(net.weight("x", shape)); });
  }
};
INSTANTIATE_TEST_SUITE_P(Layouts, Programs, testing::Values(Layout::nchw, Layout::channels_last));

TEST_P(Programs, LayerNorm) {
  check({3, 5}, [](Tensor x) { return layer_norm(x); });
  check({3, 5}, [](Tensor x) {
    return layer_norm(x, {x.net().weight("scale", {5}), x.net().weight("shift", {5})});
  });
}

constexpr Window kIrregular = {.kernel = {2, 3, 2},
                               .stride = {2, 1, 1},
                               .padding = {1, 2, 0},
                               .dilation = {1, 2, 1},
                               .groups = 2};

/// kIrregular from (2, 4, 3, 4) to (2, 6, 2, 4), from the definition.
double convolved(const Values& x, const Values& w, int n, int k, int row, int column) {
  double sum = 0;
  for (int tap = 0; tap < 12; ++tap) {
    const int channel = k / 3 * 2 + tap / 6;
    const int i = 2 * row - 1 + tap / 3 % 2;
    const int j = column - 2 + 2 * (tap % 3);
    if (i < 0 || i >= 3 || j < 0 || j >= 4) continue;
    sum += x[((n * 4 + channel) * 3 + i) * 4 + j] * w[k * 12 + tap];
  }
  return sum;
}

TEST_P(Programs, ConvolutionFollowsItsDefinitionInEveryType) {
  const Network network = [](Builder& net) {
    return convolution("c", net.weight("x", {2, 4, 3, 4}), 6, kIrregular);
  };
  for (const auto& [precision, tolerance] : std::map<Precision, double>{
           {Precision::fp32, 1e-5}, {Precision::amp, 5e-3}, {Precision::amp_bf16, 4e-2}}) {
    Values expected;
    Values actual;
    Training(network, {.layout = GetParam(), .precision = precision}).step([&](const Call& call) {
      if (call.op != Op::convolution || call.direction != Direction::forward) return;
      const Values x = values_of(call.inputs[0]);
      const Values w = values_of(call.inputs[1]);
      for (int i = 0; i < 96; ++i) {
        const int k = i / 8 % 6;
        expected.push_back(convolved(x, w, i / 48, k, i / 4 % 2, i % 4) +
                           element_at(call.inputs[2], k));
      }
      actual = values_of(call.outputs[0]);
    });
    ASSERT_EQ(actual.size(), 96);
    EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(tolerance), expected));
  }
}

TEST_P(Programs, ConvolutionGradients) {
  for (const Shape& shape : {Shape{2, 4, 5}, Shape{2, 4, 3, 4}, Shape{1, 4, 2, 2, 3}}) {
    check(shape, [](Tensor x) { return convolution("c", x, 6, kIrregular); });
  }
}

TEST_P(Programs, TransposedConvolutionGradients) {
  Window transposed = kIrregular;
  transposed.transposed = true;
  check({2, 4, 3, 2}, [&](Tensor x) { return convolution("c", x, 6, transposed); });
  check({1, 2, 1, 2, 2}, [](Tensor x) { return convolution("c", x, 3, enlarging(2)); });
}

TEST_P(Programs, SharedWeightGradients) {
  check({2, 3}, [](Tensor x) { return linear("same", linear("same", x, 3), 3) + x; });
}

TEST_P(Programs, MatmulGradients) {
  for (const Transposed t : {Transposed{}, {true, false}, {false, true}, {true, true}}) {
    check(t.left ? Shape{2, 3, 2} : Shape{2, 2, 3}, [&](Tensor a) {
      return matmul(a, a.net().weight("b", t.right ? Shape{2, 4, 3} : Shape{2, 3, 4}), t);
    });
  }
}

TEST_P(Programs, AttentionGradients) {
  check({2, 3, 4}, [](Tensor queries) {
    Builder& net = queries.net();
    return attention(queries, net.weight("keys", {2, 5, 4}), net.weight("values", {2, 5, 4}));
  });
}

TEST_P(Programs, AttentionIsASoftmaxOfScaledProducts) {
  const auto result_of = [](bool is_fused) {
    Values result;
    const Network network = [&](Builder& net) {
      const Tensor x = net.weight("x", {1, 3, 4});
      if (is_fused) return attention(x, x, x);
      const Tensor scores = view(matmul(x, x, {.right = true}) * 0.5, {3, 3});
      return matmul(view(unary(Unary::exp, log_softmax(scores)), {1, 3, 3}), x);
    };
    Training(network, {.layout = GetParam()}).step([&](const Call& call) {
      if (call.direction == Direction::forward &&
          call.op == (is_fused ? Op::attention : Op::matmul) &&
          element_count(call.outputs[0]) == 12 && result.empty())
        result = values_of(call.outputs[0]);
    });
    return result;
  };
  ASSERT_EQ(result_of(true).size(), 12);
  EXPECT_THAT(result_of(true), testing::Pointwise(testing::DoubleNear(1e-5), result_of(false)));
}

TEST_P(Programs, SparseConvolutionGradients) {
  check({5, 2}, [](Tensor x) {
    return sparse_convolution("c", x, 3, 4, upload(x.net(), {4, 6}, DType::i32, 5));
  });
}

TEST_P(Programs, ABlockThatRunsAgainHasTheSameGradients) {
  const auto network = [](bool is_checkpointed) -> Network {
    return [=](Builder& net) {
      const auto unit = [](const char* name, Tensor x) {
        return x + linear(name, unary(Unary::sigmoid, x * 2.0), 3);
      };
      const Tensor x = unit("first", net.weight("x", {2, 3}));
      if (!is_checkpointed) return unit("second", x);
      const auto block = net.block();
      return unit("second", x);
    };
  };
  const auto calls_of = [](Training& training) {
    int count = 0;
    training.step([&](const Call& /*call*/) { ++count; });
    return count;
  };
  Training plain(network(false), {.layout = GetParam()});
  Training checkpointed(network(true), {.layout = GetParam()});
  EXPECT_GT(calls_of(checkpointed), calls_of(plain));
  check_gradients(checkpointed);
}

TEST_P(Programs, BatchNormGradients) {
  for (const bool batch_statistics : {true, false}) {
    check(
        [](Builder& net) {
          return batch_norm("n", net.weight("x", {2, 3, 2, 2}));
        },
        batch_statistics);
  }
  check({4, 3}, [](Tensor x) { return batch_norm("n", x); });
  check({2, 3, 2, 2}, [](Tensor x) { return frozen_batch_norm("n", x); });
}

TEST_P(Programs, PoolingAndExtremumGradients) {
  check({1, 2, 5, 5}, [](Tensor x) { return max_pool("p", x, square(3, 2, 1)); });
  check({1, 2, 3, 4, 3}, [](Tensor x) { return max_pool("p", x, kIrregular); });
  check({2, 1, 6}, [](Tensor x) { return max_pool("p", x, square(2, 3)); });
  check({1, 2, 5, 2}, [](Tensor x) { return adaptive_average_pool("p", x, 3); });
  check({2, 3, 2, 1}, [](Tensor x) { return max_along(x, 1).values; });
  check({2, 3, 1, 2}, [](Tensor x) { return min_along(x, 3).values; });
}

TEST_P(Programs, UnaryGradients) {
  for (const Unary function :
       {Unary::relu, Unary::leaky_relu, Unary::sigmoid, Unary::exp, Unary::square, Unary::scale,
        Unary::shift, Unary::clamp_min, Unary::silu, Unary::gelu}) {
    check({6}, [&](Tensor x) { return unary(function, x, 0.3); });
  }
  for (const Unary function : {Unary::log, Unary::sqrt, Unary::rsqrt}) {
    check({6}, [&](Tensor x) { return unary(function, x + 1.25); });
  }
  check({6}, [](Tensor x) { return relu(add_in_place(x * 2.0, x)); });
  check({12}, dropout);
}

TEST_P(Programs, BinaryGradientsUndoBroadcasting) {
  for (const Binary function : {Binary::add, Binary::subtract, Binary::multiply, Binary::divide,
                                Binary::minimum, Binary::maximum}) {
    check({1, 2, 2, 1},
          [&](Tensor a) { return binary(function, a, a.net().weight("b", {2}) * 1.25); });
  }
  check({2, 1}, [](Tensor x) { return binary(Binary::multiply, x, x, Shape{2, 3}); });
}

TEST_P(Programs, ArrangingGradients) {
  const Shape shape = {2, 3, 2, 2};
  check(shape, [](Tensor x) { return view(permute(x, {1, 3, 0, 2}), {6, 4}); });
  check(shape, [](Tensor x) { return window(x, 1, -1, 3); });
  check(shape, [](Tensor x) { return concat({x, x.net().weight("b", {2, 2, 1, 1}), x}, 1); });
  check(shape, [](Tensor x) { return resize(x, 5, 1); });
  check(shape, [](Tensor x) { return repeat(mean(x, {0, 2}), x.shape()); });
  check(shape, [](Tensor x) { return sum(x, {1}); });
}

TEST_P(Programs, IndexingGradients) {
  check({2, 2, 3}, [](Tensor x) {
    return gather(x, upload(x.net(), {2, 2, 2}, DType::i32, 3), 2, 1);
  });
  check({2, 2, 1, 3}, [](Tensor x) {
    return scatter_add(x, upload(x.net(), {2, 3}, DType::i64, 2), {2, 2, 1, 2}, 3, 1);
  });
  check({3, 2, 1, 2}, [](Tensor x) {
    const Tensor indices = upload(x.net(), {1}, DType::i64, 3);
    return put(x * 2.0, x.net().weight("rows", {1, 2, 1, 2}), indices);
  });
  check({2, 2, 3, 4}, [](Tensor x) {
    return roi_align(x, upload(x.net(), {6, 5}, DType::f32, 2), 2, 1.5);
  });
}

TEST_P(Programs, LossGradients) {
  check({1, 2, 2, 3}, log_softmax);
  check({3, 4}, [](Tensor x) { return cross_entropy(x, upload(x.net(), {3}, DType::i64, 4)); });
  for (const Loss loss : {Loss::smooth_l1, Loss::logit_cross_entropy}) {
    check({6}, [&](Tensor x) {
      const Tensor target = upload(x.net(), {6});
      return pointwise_loss(loss, x * 3.0, target);
    });
  }
}

Tensor classifier(Builder& net) {
  Tensor x = convolution("conv", net.input({4, 3, 4, 4}), 4, square(3, 1, 1), Bias::no);
  x = unary(Unary::sigmoid, batch_norm("norm", x));
  x = linear("fc", view(mean(x, {2, 3}), {4, 4}), 3);
  return cross_entropy(x, net.input({4}, DType::i64, 3));
}

TEST_P(Programs, MixedPrecisionGradientsAreCloseToFullPrecision) {
  const auto gradients = [](Precision precision) {
    // Casts renumber the runs, and so change what is uploaded: replace it.
    Training training(classifier, {.layout = GetParam(), .precision = precision});
    Values all;
    training.step([&](const Call& call) {
      const TensorRef& first = call.outputs[0];
      if (call.op == Op::upload) assign(first, scattered(element_count(first)));
      if (call.op != Op::sgd) return;
      for (const double value : values_of(call.inputs[0])) all.push_back(value);
    });
    return all;
  };
  const Values exact = gradients(Precision::fp32);
  EXPECT_THAT(exact, testing::Contains(testing::Gt(0.05)));
  EXPECT_THAT(gradients(Precision::amp), testing::Pointwise(testing::DoubleNear(1e-3), exact));
  EXPECT_THAT(gradients(Precision::amp_bf16), testing::Pointwise(testing::DoubleNear(1e-2), exact));
}

TEST_P(Programs, AnEmptyBatchGivesZeroGradients) {
  const Network network = [](Builder& net) {
    Tensor x = convolution("conv", net.input({0, 3, 4, 4}), 2, square(3));
    x = max_pool("pool", relu(batch_norm("norm", x)), square(2));
    const Tensor scores = linear("fc", view(x, {0, 2}), 3);
    return cross_entropy(scores, net.input({0}, DType::i64, 3)) + mean(scores);
  };
  Training training(network, {.layout = GetParam()});
  EXPECT_EQ(training.loss(), 0);
  EXPECT_THAT(training.gradients(),
              testing::AllOf(testing::SizeIs(6), testing::Each(testing::Each(0))));
}

}  // namespace
}  // namespace oombench::test
