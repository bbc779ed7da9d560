// Model files and tables of kinds that are easy to misread.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/onnx_models.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string tricky_file(const std::string& name) {
  return source_folder() / "tests/data/faults" / name;
}

Finished trial_of(const std::string& file, const std::string& options = "") {
  return oombench(
      fmt::format("trial --json -d sim:t4 --steps 1 -w {} {}", shell_word(file), options));
}

Bytes bytes_per_sample(const std::string& file, const Names& parameters = {}) {
  return peak_requested(spec_for(file, 3, parameters)) -
         peak_requested(spec_for(file, 2, parameters));
}

TEST(Caffe, AConvolutionOnAVectorIsInvalidOnlyUnderCudnn) {
  const std::string file = tricky_file("caffe-conv-on-vector.prototxt");
  EXPECT_THAT(trial_of(file).json()["notes"].dump(), HasSubstr("cuDNN refuses it"));
  const Finished refused = trial_of(file, "-p engine=cudnn");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr(file), HasSubstr("BAD_PARAM")));

  // As real Caffe ran SVDNet's published file.
  engine::TrialSpec svdnet =
      spec_for("resnet50-caffe", 16, {"instance=convolution", "test_batch=20"});
  svdnet.steps = 2000;
  EXPECT_NEAR(peak_requested(svdnet), 9'955'851'400, 1e7);
}

TEST(Caffe, SegmentationAndDetectionLayersHaveTheirTops) {
  constexpr int kInputAndConvolution = 3 * 64 * 64 + 8 * 32 * 32;
  EXPECT_EQ(bytes_per_sample(tricky_file("caffe-deconv-crop.prototxt")),
            4 * (kInputAndConvolution + 4 * 66 * 66 + 4 * 64 * 64));
  EXPECT_EQ(bytes_per_sample(tricky_file("caffe-permute.prototxt")),
            4 * (kInputAndConvolution + 8 * 32 * 32));
  for (const char* mode : {"-p mode=train", "-p mode=infer", "-p engine=cudnn"}) {
    const Finished finished = trial_of(sample_model("ssd.prototxt"), mode);
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.json()["notes"].dump(),
                AllOf(HasSubstr("unchecked"), HasSubstr("PriorBox")));
  }
}

TEST(Caffe, AccumulationStartsFromTheSolversOwn) {
  const ScratchFolder folder;
  const auto iter_size_with = [&](const std::string& setting) {
    const std::string solver =
        folder.write("solver.prototxt",
                     fmt::format("net: \"{}\"\n{}", sample_model("every_layer.prototxt"), setting));
    const std::string out = trial_of(solver, "--batch 4096 --capacity 256MiB").out;
    const std::string label = "iter_size: ";
    return std::stoi(out.substr(out.find(label) + label.size()));
  };
  EXPECT_EQ(iter_size_with("iter_size: 8"), 8 * iter_size_with(""));
}

TEST(Darknet, TheForkKeepsFewerMaps) {
  const auto maps = [](const Names& parameters) {
    return bytes_per_sample(tricky_file("fork-mish-maps.cfg"), parameters) / (16 * kMiB);
  };
  EXPECT_EQ(maps({"mode=infer"}), 1);
  EXPECT_EQ(maps({}), 4);
  EXPECT_EQ(maps({"cudnn=false"}), 5);
}

TEST(Darknet, AMisspeltActivationIsRefused) {
  const ScratchFolder folder;
  const Finished finished = trial_of(folder.write(
      "a.cfg", "[net]\nwidth=8\nheight=8\nchannels=3\n[convolutional]\nactivation=mihs\n"));
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("a.cfg: line 6"), HasSubstr("activation")));
}

TEST(OnnxFiles, EveryUnknownOperatorIsNamedAtOnce) {
  const ScratchFolder folder;
  OnnxModel model({"n", "4"});
  model.node("LSTM", {"x"}, {"a"}).node("LSTM", {"a"}, {"b"}).node("Loop", {"b"}, {"y"});
  EXPECT_THAT(
      trial_of(folder.write("m.onnx", model.bytes()), "--batch 1").err,
      AllOf(HasSubstr("LSTM, Loop are not supported"), HasSubstr("oombench run -- python")));
}

TEST(OnnxFiles, OtherNormsAreNotTakenForFoldedBatchNorm) {
  EXPECT_THAT(
      trial_of(tricky_file("layernorm-train-export.onnx"), "--batch 2").json()["notes"].dump(),
      Not(HasSubstr("batch norm")));
}

TEST(OnnxFiles, AnOpenSizeIsAskedForAndABakedOneIsNamed) {
  const ScratchFolder folder;
  OnnxModel model({"n", "3", "height", "width"});
  model.integers("shape", {0, 3, 64}).node("Reshape", {"x", "shape"}, {"y"});
  const std::string file = folder.write("m.onnx", model.bytes());
  const std::string options = "--batch 1 -p mode=infer";
  EXPECT_THAT(
      trial_of(file, options).err,
      AllOf(HasSubstr(file), HasSubstr("-p height=N -p width=N"), Not(HasSubstr("invalid"))));
  EXPECT_EQ(trial_of(file, options + " -p height=8 -p width=8").status, 0);
  EXPECT_THAT(trial_of(file, options + " -p height=9 -p width=9").err, HasSubstr("baked in"));
}

TEST(OnnxFiles, FusedAttentionKeepsNoScores) {
  const ScratchFolder folder;
  OnnxModel model({"n", "2", "512", "8"});
  model.weight("w", {8, 8}).node("MatMul", {"x", "w"}, {"q"});
  model.node("Transpose", {"q"}, {"k"}).with("perm", {0, 1, 3, 2});
  model.node("MatMul", {"q", "k"}, {"s"}).node("Softmax", {"s"}, {"p"});
  model.node("MatMul", {"p", "q"}, {"y"});
  const std::string file = folder.write("m.onnx", model.bytes());
  constexpr Bytes kScores = Bytes{2} * 512 * 512 * 4;
  EXPECT_GT(bytes_per_sample(file), 2 * kScores);
  EXPECT_LT(bytes_per_sample(file, {"attention=fused"}), kScores / 2);
  EXPECT_THAT(trial_of(file, "--batch 1").json()["notes"].dump(), HasSubstr("attention=fused"));
}

TEST(SizeTables, ARowWithACountOfZeroIsKept) {
  const auto cell = oombench("run --json --steps 10 --seeds 2 -w resnet18 -d sim:t4 -p sizes=" +
                             shell_word(tricky_file("count-is-objects.csv")))
                        .json()["cells"][0];
  EXPECT_EQ(cell["safe"].back()["batch"], 2);
  EXPECT_THAT(cell["notes"].dump(), HasSubstr("weight"));
}

TEST(PrintedCommands, WorkForAnyFileName) {
  const ScratchFolder folder;
  for (const char* name :
       {"my net's $(id).cfg", "-w.cfg", "n\xC3\xA9t\t\n.cfg", "a,b=c.cfg", "\xFF.cfg"}) {
    std::ignore = folder.write(name, content_of(tricky_file("fork-mish-maps.cfg")));
    const std::string enter = "cd " + folder / "" + " && ";
    const std::string out =
        shell(enter +
              "oombench trial -d sim:t4 --batch 400 --no-remedies --workload=" + shell_word(name))
            .out;
    const std::size_t start = out.rfind("oombench trial");
    ASSERT_NE(start, std::string::npos) << out;
    const std::string command = out.substr(start, out.find('\n', start) - start);
    const Finished again = shell(enter + "bash -c " + shell_word(command + " --json"));
    ASSERT_NE(again.out, "") << command << again.err;
    EXPECT_EQ(again.json()["outcome"], "oom");
  }
}

}  // namespace
}  // namespace oombench::test
