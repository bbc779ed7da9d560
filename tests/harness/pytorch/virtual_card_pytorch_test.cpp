// Real PyTorch on the virtual card.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/cli/cell_options.hpp"
#include "harness/pytorch/protocol.hpp"
#include "harness/pytorch/runner.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

class VirtualCard : public ::testing::Test {
 protected:
  void SetUp() override {
    if (program_.empty()) GTEST_SKIP() << "OOMBENCH_TORCH_PYTHON is not set";
    // NOLINTNEXTLINE(modernize-make-unique): a Python cannot be moved.
    python_.reset(new pytorch::Python(pytorch::Python::on_virtual_card(program_)));
  }

  /// A cell with no more than its workload and precision, and `parameters`.
  struct Case {
    std::string workload;
    std::string precision = "fp32";
    std::string card = "rtx-3090";
    std::int64_t batch = 16;
    Names parameters{};
    std::int64_t steps = 3;
  };

  TrialResult in_pytorch(const Case& one) {
    engine::Cell cell =
        cli::CellOptions{{one.workload}, one.parameters, {}, {one.precision}}.parse().front();
    cell.spec.device = {.card = engine::find_card(one.card)};
    cell.spec.batch = one.batch;
    cell.spec.steps = one.steps;
    return pytorch::Runner(*python_, pytorch::twin_of(cell.settings)).run(cell.spec);
  }

  /// `our_parameters` are those that PyTorch cannot be given.
  void expect_agreement(const Case& one, double share, const std::string& our_parameters = "",
                        double reserved_share = 0.02) {
    std::string options =
        fmt::format("-w {} --precision {} -d sim:{} --batch {} --steps {} {}", one.workload,
                    one.precision, one.card, one.batch, one.steps, our_parameters);
    for (const std::string& parameter : one.parameters) options += " -p " + parameter;
    SCOPED_TRACE(options);
    const TrialResult theirs = in_pytorch(one);
    ASSERT_EQ(theirs.outcome, Outcome::ok) << theirs.message;
    const Json ours = oombench("trial --json --workspace cudnn " + options).json();
    const auto ratio = [&](const char* figure, Bytes bytes) {
      return ours.at(figure).get<double>() / static_cast<double>(bytes);
    };
    EXPECT_NEAR(ratio("peak_requested_bytes", theirs.peak_requested_bytes), 1, share);
    EXPECT_NEAR(ratio("peak_reserved_bytes", theirs.peak_reserved_bytes), 1, reserved_share);
  }

  Finished run_script(const std::string& script) const {
    const ScratchFolder folder;
    const std::string file =
        folder.write("script.py",
                     "import ctypes, os, sys\nctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)\n"
                     "sys.path.insert(0, os.path.dirname(sys.argv[1]))\nimport torch\n" +
                         script);
    return shell(fmt::format(
        "CUDA_VISIBLE_DEVICES=0 {}={} {} {} {}", pytorch::kCardVariable,
        shell_word(pytorch::setup_to_text({.card = engine::find_card("t4")})), shell_word(program_),
        file, shell_word((build_folder() / "bin/oombench-pytorch/virtual_card.so").string())));
  }

  Finished verify(const std::string& file, const std::string& options) const {
    return oombench(fmt::format("verify {} --python {} --steps 30 --no-max-batch {}", file,
                                shell_word(program_), options));
  }

 private:
  const std::string program_ = cli::variable("OOMBENCH_TORCH_PYTHON").value_or("");
  std::unique_ptr<pytorch::Python> python_;
};

TEST_F(VirtualCard, EveryClassifierHasPyTorchsPeaks) {
  for (const Case& one :
       std::vector<Case>{{"resnet18", "amp-bf16", "b200", 48},
                         {"resnet18", "fp32", "t4", 48, {"mode=infer"}},
                         {"resnet50", "amp", "h100-80gb", 24, {"layout=channels_last"}},
                         {"resnet101", "fp32", "a100-40gb", 12, {"optimizer=adam"}},
                         {"resnet152", "amp", "t4", 12, {"zero_grad=keep"}},
                         {"vgg16", "amp", "rtx-4090", 40, {"layout=channels_last"}},
                         {"vgg16", "fp32", "rtx-3090", 20, {"conv_search=benchmark"}},
                         {"mobilenet-v2", "fp32", "h100-80gb", 40},
                         {"mobilenet-v2", "amp", "rtx-3090", 40},
                         {"mobilenet-v2", "amp", "t4", 40, {"checkpoint=true"}},
                         {"convnext-tiny", "amp", "a100-40gb", 24, {"optimizer=adamw"}},
                         {"vit-b-16", "amp", "h100-80gb", 24},
                         {"vit-b-16", "amp", "t4", 24, {"checkpoint=true"}},
                         {"unet3d", "amp", "rtx-4090", 2, {"size=64"}}})
    expect_agreement(one, 0.001);
}

TEST_F(VirtualCard, EveryDetectorHasPyTorchsPeaks) {
  const Names images = {"height=480", "width=640", "instances=7"};
  expect_agreement({"retinanet", "fp32", "rtx-3090", 2, images}, 0.01);
  expect_agreement({"faster-rcnn", "fp32", "t4", 2, images}, 0.01, "", 0.06);
  expect_agreement({"yolov8", "amp", "t4", 8, {"scale=s", "instances=40"}}, 0.03);
  // An untrained network finds about that many regions in an image.
  expect_agreement({"mask-rcnn", "fp32", "rtx-3090", 2, images}, 0.01, "-p mask_regions=9");
  expect_agreement({"mask-rcnn", "amp", "rtx-3090", 2, images}, 0.01, "-p mask_regions=9");
}

// The second trial computes nothing on the CPU: it is given the counts that the first one found.
TEST_F(VirtualCard, ARepeatedDetectorTrialAllocatesAsTheFirstDid) {
  const Case one = {"mask-rcnn", "fp32", "rtx-3090", 3};
  const TrialResult first = in_pytorch(one);
  const TrialResult second = in_pytorch(one);
  ASSERT_EQ(second.outcome, Outcome::ok) << second.message;
  EXPECT_EQ(second.peak_requested_bytes, first.peak_requested_bytes);
  EXPECT_EQ(second.peak_reserved_bytes, first.peak_reserved_bytes);
}

TEST_F(VirtualCard, TheFasterWaysToComputeOnTheHostGivePyTorchsValues) {
  const Finished finished = run_script(R"(
import torchvision
from host_values import NOISE_DEVIATION, compute, on_host
aten, nms = torch.ops.aten, torch.ops.torchvision.nms.default
torch.manual_seed(1)
for count, groups in [(0, 1), (1, 1), (7, 1), (500, 1), (1500, 5)]:
    corners = 100 * torch.rand(count, 2) + 200 * torch.randint(groups, (count, 1))
    boxes = torch.cat([corners, corners + 60 * torch.rand(count, 2)], 1)
    for overlap in (0.0, 0.3, 0.7):
        args = [boxes, torch.randperm(count).float(), overlap]
        assert torch.equal(compute(nms, args, {}), nms(*args)), (count, overlap)
    for dtype in (torch.half, torch.float, torch.double):
        for rows in (0, 1, 3):
            few = torch.rand(rows, 1, 5, dtype=dtype)[..., 1:3]
            for op in (aten.minimum.default, aten.sub.Tensor, aten.lt.Tensor):
                for args in ([few, boxes[:, 2:]], [boxes.half()[:, :2], few]):
                    torch.testing.assert_close(compute(op, args, {}), op(*args), rtol=0, atol=0)
noise = on_host(torch.empty(3_000_001, device="cuda"))
assert abs(noise.mean()) < 0.001 and abs(noise.std() / NOISE_DEVIATION - 1) < 0.01
assert not torch.equal(*(on_host(torch.empty(100, device="cuda")) for _ in range(2)))
)");
  EXPECT_EQ(finished.status, 0) << finished.err;
}

TEST_F(VirtualCard, RunsOutWhereAFragmentedPoolDoes) {
  const TrialResult result = in_pytorch({"vgg16", "fp32", "rtx-3090", 251, {}, 30});
  ASSERT_EQ(result.outcome, Outcome::oom) << result.message;
  EXPECT_EQ(result.failure->step, 4);
}

TEST_F(VirtualCard, NamesACallThatItDoesNotKnow) {
  for (const auto& [script, call] :
       {std::pair{"torch.fft.fft(torch.ones(64, device='cuda'))", "cufft"},
        {"torch.nn.LSTM(4, 4).cuda()(torch.ones(2, 2, 4, device='cuda'))", "cudnn"},
        {"torch.linalg.inv(torch.eye(8, device='cuda'))", "cusolver"}}) {
    const Finished finished = run_script(script);
    EXPECT_EQ(finished.status, pytorch::kUnsupportedStatus) << script << finished.err;
    EXPECT_THAT(finished.err, HasSubstr(fmt::format("the virtual card does not support {}", call)));
  }
}

TEST_F(VirtualCard, PassesOurSafeBatchAndLeavesItSimulated) {
  const ScratchFolder folder;
  const std::string file = folder / "run.json";
  ASSERT_EQ(oombench("run -w vgg16 -w resnet18 -d sim:rtx-3090 --out " + file).status, 0);
  const Finished finished = verify(file, "");
  EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
  EXPECT_EQ(schema_errors(content_of(file)), "");
  const Json cell = Json::parse(content_of(file))["cells"][0];
  EXPECT_EQ(cell["source"], "simulated");
  EXPECT_EQ(cell["verified"]["source"], "simulated");
  EXPECT_EQ(cell["verified"]["passed"], true);
  EXPECT_EQ(cell["verified"]["taken_percent"], Json({0, 2, 4}));
}

TEST_F(VirtualCard, FailsABatchThatIsNotSafe) {
  Json run = oombench("run -w vgg16 -d sim:rtx-3090 --json").json();
  for (Json& safe : run["cells"][0]["safe"]) safe["batch"] = 251;
  const ScratchFolder folder;
  const Finished finished = verify(folder.write("run.json", run.dump()), "--taken 0%");
  EXPECT_EQ(finished.status, 1) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("batch 251 is NOT SAFE"));
}

}  // namespace
}  // namespace oombench::test
