#include "workloads/import/onnx/onnx.hpp"
#include "workloads/frameworks/compile.hpp"

#include <gmock/gmock.h>

#include "tests/support/jobs.hpp"
#include "tests/support/onnx_models.hpp"
#include "tests/support/programs.hpp"
#include "workloads/core/definition/extents.hpp"
#include "workloads/core/graph/errors.hpp"
#include "workloads/core/graph/unroll.hpp"
#include "workloads/import/limits.hpp"

namespace oombench::test {
namespace {

using namespace engine;

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using OnnxValues = std::map<std::string, ParameterValue>;

double onnx_peak(const Workload& workload, std::int64_t batch, const OnnxValues& values = {},
                 Precision precision = Precision::fp32, std::int64_t steps = 3) {
  TrialSpec spec;
  spec.job = std::make_shared<Job>(job_with(workload, values, precision));
  spec.workspace = WorkspaceKind::none;
  spec.device = ideal_card();
  spec.batch = batch;
  spec.steps = steps;
  return static_cast<double>(peak_requested(spec));
}

std::vector<std::string> default_notes(const Workload& workload) {
  return workload.notes_for(workload.defaults());
}

OnnxModel::Extents predicted_shape(const OnnxModel& model, OnnxValues values = {}) {
  values["mode"] = "infer";
  const Graph graph = unroll(job_with(model.workload(), values).graph, 3);
  OnnxModel::Extents extents;
  for (const Dim& extent : graph.tensors[graph.results.at(0)].shape)
    extents.push_back(extent.constant().value());
  return extents;
}

std::int64_t trained_elements(const Job& job) {
  std::int64_t count = 0;
  for (const TensorInfo& tensor : job.graph.tensors) {
    if (tensor.role == Role::weight) count += element_count(tensor.shape).constant().value();
  }
  return count;
}

std::string refusal_of(const std::string& bytes, const OnnxValues& values = {}) {
  try {
    compile(job_with(read_onnx("model.onnx", bytes), values), 1);
  } catch (const InvalidNetwork& error) {
    return error.what();
  }
  return "accepted";
}

/// With a map "a" of 8 channels.
OnnxModel after_convolution(const OnnxModel::Names& axes = {"1", "3", "32", "32"}) {
  return OnnxModel(axes).weight("k", {8, 3, 1, 1}).node("Conv", {"x", "k"}, {"a"});
}

Workload exported(const std::string& sample) {
  return read_onnx(sample, content_of(source_folder() / "tests/data/onnx" / (sample + ".onnx")));
}

TEST(Onnx, OperatorsGiveTheShapesThatTheFormatDefines) {
  for (const auto& [model, shape] : onnx_operator_tour())
    EXPECT_EQ(predicted_shape(model), shape) << model.file.graph().node(1).op_type();
}

TEST(Onnx, AFixedBatchScalesEvenInsideConstants) {
  for (const std::int64_t batch : {1, 2, 8}) {
    const auto reshaped_to = [&](const OnnxModel::Extents& shape) {
      return predicted_shape(after_convolution({std::to_string(batch), "3", "4", "4"})
                                 .integers("s", shape)
                                 .node("Reshape", {"a", "s"}, {"y"}));
    };
    EXPECT_THAT(reshaped_to({batch, -1}), ElementsAre(3, 128));
    EXPECT_THAT(reshaped_to({-1, 128}), ElementsAre(3, 128));
    EXPECT_THAT(reshaped_to({batch, 1, 8, 16}), ElementsAre(3, 1, 8, 16));
    EXPECT_THAT(reshaped_to({2 * batch, 4, 16}), ElementsAre(6, 4, 16));
  }
}

TEST(Onnx, RefusesWhatWouldStopGrowingWithTheBatch) {
  EXPECT_THAT(
      refusal_of(after_convolution().node("Squeeze", {"a"}, {"y"}).with("axes", {0}).bytes()),
      HasSubstr("node 1 (Squeeze 'to_y'): it drops the batch axis"));
  EXPECT_THAT(
      refusal_of(after_convolution().integers("i", {0}).node("Gather", {"a", "i"}, {"y"}).bytes()),
      HasSubstr("takes samples out of the batch"));
}

OnnxModel halved_and_doubled() {
  return after_convolution({"n", "3", "height", "width"})
      .node("MaxPool", {"a"}, {"b"})
      .with("kernel_shape", {2, 2})
      .with("strides", {2, 2})
      .floats("twice", {1, 1, 2, 2})
      .node("Resize", {"b", "", "twice"}, {"c"})
      .node("Add", {"a", "c"}, {"y"});
}

TEST(Onnx, DynamicAxesAreParameters) {
  const OnnxModel model = halved_and_doubled();
  EXPECT_THAT(predicted_shape(model, {{"height", 10}, {"width", 6}}), ElementsAre(3, 8, 10, 6));
  EXPECT_THAT(refusal_of(model.bytes(), {{"height", 10}}), HasSubstr("give -p width=N"));
  EXPECT_THAT(refusal_of(model.bytes(), {{"height", 1}, {"width", 6}}), HasSubstr("too small"));
  EXPECT_THAT(predicted_shape(after_convolution({"n", "3", "mode", "?"}),
                              {{"input_mode", 5}, {"width", 2}}),
              ElementsAre(3, 8, 5, 2));
}

TEST(Onnx, BranchesMustAgreeAtEverySizeOfARange) {
  const OnnxModel model = halved_and_doubled();
  const Workload workload = model.workload();
  const double largest = onnx_peak(workload, 2, {{"height", 40}, {"width", 8}});
  EXPECT_EQ(onnx_peak(workload, 2, {{"height", "32..40:2"}, {"width", 8}}, Precision::fp32, 200),
            largest);
  EXPECT_THAT(refusal_of(model.bytes(), {{"height", "32..40"}, {"width", 8}}),
              HasSubstr("do not agree at every input size"));
  EXPECT_EQ(onnx_peak(workload, 2, {{"height", "31..39"}, {"width", 7}, {"pad_to", 2}},
                      Precision::fp32, 200),
            largest);
}

TEST(Onnx, TwoRangesOfTheSameValuesAreNotTakenForOne) {
  const OnnxModel model = after_convolution({"n", "3", "h", "w"})
                              .node("Transpose", {"a"}, {"b"})
                              .with("perm", {0, 1, 3, 2})
                              .node("Add", {"a", "b"}, {"y"});
  EXPECT_THAT(refusal_of(model.bytes(), {{"h", "4..5"}, {"w", "4..5"}}), HasSubstr("do not agree"));
}

TEST(Onnx, ATableOfSizesDrivesHeightAndWidth) {
  const Workload workload = halved_and_doubled().workload();
  ASSERT_TRUE(workload.takes_image_sizes);
  const auto table = std::make_shared<const Distribution>(
      Distribution{.columns = {"width", "height"}, .rows = {{{40, 10}}, {{12, 30}}}});
  EXPECT_EQ(onnx_peak(with_image_sizes(workload, table), 8, {}, Precision::fp32, 20),
            onnx_peak(workload, 8, {{"height", 30}, {"width", 40}}));
  EXPECT_FALSE(after_convolution().workload().takes_image_sizes);
}

TEST(Onnx, FollowsRoundingInShapeArithmetic) {
  const OnnxModel model = after_convolution({"n", "3", "h", "h"})
                              .node("Shape", {"a"}, {"s"})
                              .node("Cast", {"s"}, {"real"})
                              .with("to", {1})
                              .floats("by", {1, 1, 4, 4})
                              .node("Div", {"real", "by"}, {"quarter"})
                              .node("Ceil", {"quarter"}, {"up"})
                              .node("Cast", {"up"}, {"sizes"})
                              .with("to", {7})
                              .node("Resize", {"a", "", "", "sizes"}, {"y"});
  EXPECT_THAT(predicted_shape(model, {{"h", 9}}), ElementsAre(3, 8, 3, 3));
  EXPECT_EQ(onnx_peak(model.workload(), 2, {{"h", "5..9"}}, Precision::fp32, 200),
            onnx_peak(model.workload(), 2, {{"h", 9}}));
}

TEST(Onnx, DecomposedOperatorsCostWhatWholeOnesDo) {
  const auto peak_of = [](const OnnxModel& model) { return onnx_peak(model.workload(), 4); };
  const double whole = peak_of(after_convolution().node("Gelu", {"a"}, {"y"}));
  EXPECT_EQ(
      peak_of(after_convolution().node("Sigmoid", {"a"}, {"s"}).node("Mul", {"s", "a"}, {"y"})),
      whole);
  OnnxModel gelu = after_convolution()
                       .scalar("c", 2)
                       .node("Div", {"a", "c"}, {"d"})
                       .node("Erf", {"d"}, {"e"})
                       .node("Add", {"e", "c"}, {"f"})
                       .node("Mul", {"a", "f"}, {"g"})
                       .node("Mul", {"g", "c"}, {"y"});
  EXPECT_EQ(peak_of(gelu), whole);
  // A part that something else reads is a tensor in its own right.
  EXPECT_GT(peak_of(gelu.node("Add", {"y", "e"}, {"z"})), 1.2 * whole);
}

TEST(Onnx, ReluOverwritesOnlyWhatNothingElseNeeds) {
  const auto is_in_place = [](const OnnxModel& model) {
    const Graph graph = job_with(model.workload()).graph;
    const auto relu = std::find_if(graph.nodes.begin(), graph.nodes.end(), [](const Node& node) {
      return node.op == Op::unary && node.attributes.unary == Unary::relu;
    });
    return graph.storage_of(relu->outputs[0]) != relu->outputs[0];
  };
  EXPECT_TRUE(is_in_place(after_convolution().node("Relu", {"a"}, {"y"})));
  EXPECT_FALSE(
      is_in_place(after_convolution().node("Relu", {"a"}, {"b"}).node("Add", {"a", "b"}, {"y"})));
  EXPECT_FALSE(
      is_in_place(after_convolution().node("Tanh", {"a"}, {"b"}).node("Relu", {"b"}, {"y"})));
}

TEST(Onnx, APieceKeepsItsWholeAlive) {
  const OnnxModel model = after_convolution()
                              .node("Split", {"a"}, {"b", "c"})
                              .with("axis", {1})
                              .node("Gelu", {"b"}, {"y"});
  const Graph graph = job_with(model.workload()).graph;
  const auto gelu = std::find_if(graph.nodes.begin(), graph.nodes.end(),
                                 [](const Node& node) { return node.op == Op::unary; });
  EXPECT_EQ(graph.tensors[gelu->inputs[0]].shape[1], 4);
  EXPECT_EQ(graph.tensors[graph.storage_of(gelu->inputs[0])].shape[1], 8);
}

TEST(Onnx, WeightsAreFoundHoweverTheyAreStored) {
  const auto count_of = [](OnnxModel model) {
    return trained_elements(job_with(model.node("Conv", {"a", "w"}, {"y"}).workload()));
  };
  EXPECT_EQ(count_of(after_convolution().input("w", {"1", "8", "1", "1"})), 24 + 8);
  EXPECT_EQ(
      count_of(
          after_convolution().integers("s", {2, 8, 1, 1}).node("ConstantOfShape", {"s"}, {"w"})),
      24 + 16);
  EXPECT_EQ(count_of(OnnxModel({"1", "3", "4", "4"})
                         .weight("k", {3, 3, 1, 1})
                         .node("Conv", {"x", "k"}, {"a"})
                         .node("Identity", {"k"}, {"w"})),
            9 + 9);
}

TEST(Onnx, LongWeightsAreSkipped) {
  OnnxModel model = OnnxModel({"1", "512"}).weight("w", {512, 512}).node("Gemm", {"x", "w"}, {"y"});
  const double without = onnx_peak(model.workload(), 2);
  model.file.mutable_graph()->mutable_initializer(0)->set_raw_data(std::string(1 << 20, '\0'));
  EXPECT_EQ(onnx_peak(model.workload(), 2), without);
}

TEST(Onnx, RefusalsNameTheirCause) {
  EXPECT_EQ(refusal_of(after_convolution().node("LSTM", {"a"}, {"y\x1b"}).bytes()),
            "node 1 (LSTM 'to_y?'): the operator LSTM is not supported. oombench can run the "
            "script itself: oombench run -- python train.py --batch-size {batch}");
  OnnxModel custom = after_convolution().node("Relu", {"a"}, {"y"});
  custom.file.mutable_graph()->mutable_node(1)->set_domain("com.example");
  EXPECT_THAT(refusal_of(custom.bytes()), HasSubstr("com.example.Relu is not supported"));
  EXPECT_THAT(refusal_of(after_convolution().node("Relu", {"y"}, {"y"}).bytes()),
              HasSubstr("'y' is read before anything defines it"));
  EXPECT_THAT(refusal_of(after_convolution({"1", "4", "8", "8"}).bytes()),
              HasSubstr("the shapes [batch, 4, 8, 8] and [8, 3, 1, 1] do not agree"));
  EXPECT_THAT(refusal_of(after_convolution().node("Reshape", {"a", "x"}, {"y"}).bytes()),
              HasSubstr("computed from data"));
  EXPECT_THAT(refusal_of(after_convolution().node("ArgMax", {"a"}, {"y"}).bytes()),
              HasSubstr("-p mode=infer"));
  EXPECT_THAT(refusal_of("[net]\nbatch=1\n"), HasSubstr("not an ONNX model"));
  const std::string whole = after_convolution().bytes();
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_THAT(refusal_of(whole.substr(0, length)), HasSubstr("cut short"));
}

TEST(Onnx, RefusesWhatIsPastItsLimits) {
  OnnxModel many = after_convolution();
  for (int i = 0; i < kMostModelLayers; ++i) many.node("Relu", {"a"}, {std::to_string(i)});
  EXPECT_THAT(refusal_of(many.bytes()), HasSubstr("more than 20000 nodes"));
  std::string empty_graphs;
  for (int i = 0; i <= 2'000'000; ++i) empty_graphs.append("\x3a\x00", 2);
  EXPECT_THAT(refusal_of(empty_graphs), HasSubstr("more than 2,000,000 fields"));
  EXPECT_THAT(refusal_of(after_convolution({"1", "3", "4000000000", "4000000000"}).bytes()),
              HasSubstr("beyond any card"));

  OnnxModel deep = after_convolution().node("Size", {"a"}, {"0"}).integers("one", {1});
  for (int i = 0; i < 1000; ++i)
    deep.node("Add", {std::to_string(i), "one"}, {std::to_string(i + 1)});
  EXPECT_THAT(refusal_of(deep.bytes()), HasSubstr("too long to follow"));
}

TEST(OnnxExports, ResNetsAreWithinOnePercentOfTheCatalogue) {
  for (const std::string sample : {"resnet50.train", "resnet18.bare", "resnet18.dynamo"}) {
    const Workload workload = exported(sample);
    EXPECT_THAT(default_notes(workload), IsEmpty());
    for (const auto& [word, precision] :
         {std::pair("fp32", Precision::fp32), {"amp", Precision::amp}}) {
      for (const std::string mode : {"train", "infer"}) {
        const auto own = static_cast<double>(
            peak_requested(spec_for(sample.substr(0, 8), 32, {"mode=" + mode}, word)));
        EXPECT_NEAR(onnx_peak(workload, 32, {{"mode", mode}}, precision), own, own * 0.01)
            << sample << " " << word << " " << mode;
      }
    }
  }
}

TEST(OnnxExports, FoldedBatchNormIsNotedAndRestored) {
  const Workload folded = exported("resnet18.eval");
  EXPECT_THAT(default_notes(folded), ElementsAre(HasSubstr("has folded batch norm")));
  const double whole = onnx_peak(exported("resnet18.bare"), 32);
  EXPECT_LT(onnx_peak(folded, 32, {{"batch_norm", "exported"}}), 0.8 * whole);
  EXPECT_NEAR(onnx_peak(folded, 32), whole, 0.01 * whole);
  EXPECT_THAT(default_notes(exported("shufflenet_v2_x0_5.optimized")),
              ElementsAre(HasSubstr("has folded batch norm")));
  EXPECT_THAT(default_notes(after_convolution().workload()),
              ElementsAre(HasSubstr("If the network has")));
  EXPECT_THAT(default_notes(exported("squeezenet1_1.dynamic")), IsEmpty());
}

// The peaks are what scripts/dev/export_onnx_samples.py found in PyTorch.
TEST(OnnxExports, TrainAsInPyTorch) {
  const auto recorded =
      nlohmann::json::parse(content_of(source_folder() / "tests/data/onnx/peaks.json"));
  for (const std::string sample :
       {"resnet50.train", "resnet18.bare", "squeezenet1_1.dynamic", "mobilenet_v3_small.train",
        "timm-convnext_atto.old", "lraspp_mobilenet_v3_large.dynamic"}) {
    const Workload workload = exported(sample);
    const nlohmann::json& real = recorded.at("networks").at(sample.substr(0, sample.find('.')));
    const OnnxValues values =
        workload.takes_image_sizes ? OnnxValues{{"height", 224}, {"width", 224}} : OnnxValues{};
    EXPECT_EQ(trained_elements(job_with(workload, values)), real.at("weights")) << sample;
    for (const auto& [key, precision] :
         {std::pair("train_fp32", Precision::fp32), {"train_amp", Precision::amp}}) {
      const double peak = real.at(key);
      EXPECT_NEAR(onnx_peak(workload, recorded.at("batch"), values, precision), peak, 0.03 * peak)
          << sample << " " << key;
    }
  }
}

TEST(OnnxExports, TakeRangesAndValidation) {
  const Workload workload = exported("lraspp_mobilenet_v3_large.dynamic");
  const OnnxValues ranges = {{"height", "100..400"}, {"width", "100..130"}, {"val_every", 2}};
  const double peak = onnx_peak(workload, 2, ranges);
  EXPECT_GT(peak, onnx_peak(workload, 2, {{"height", 100}, {"width", 100}}));
  EXPECT_LE(peak, onnx_peak(workload, 2, {{"height", 400}, {"width", 130}}));
}

}  // namespace
}  // namespace oombench::test
