// Users' own scripts as workloads, in real PyTorch on the virtual card.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <utility>

#include "harness/base/text.hpp"
#include "harness/cli/cell_options.hpp"
#include "harness/pytorch/protocol.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Scripts : public ::testing::Test {
 protected:
  void SetUp() override {
    if (python.empty()) GTEST_SKIP() << "OOMBENCH_TORCH_PYTHON is not set";
  }

  /// Runs in `folder`. `script` is one of tests/data/scripts, with its arguments.
  [[nodiscard]] Finished run(const std::string& options, const std::string& script) const {
    return shell(fmt::format("cd {} && oombench {} -- {} {}/tests/data/scripts/{}", folder / "",
                             options, shell_word(python), shell_word(source_folder().string()),
                             script));
  }

  [[nodiscard]] Json cell_of(const std::string& options, const std::string& script) const {
    const Finished finished = run("run --json -d sim:t4 " + options, script);
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(schema_errors(finished.out), "");
    return finished.json().at("cells").at(0);
  }

  ScratchFolder folder;
  const std::string python = cli::variable("OOMBENCH_TORCH_PYTHON").value_or("");
};

TEST_F(Scripts, AResNetGetsTheCataloguesSafeBatch) {
  const Json cell = cell_of("-p executed_steps=6", "train_torchvision.py --batch-size {batch}");
  const double batch =
      oombench("run --json -d sim:t4 -w resnet50").json()["cells"][0]["safe"].back()["batch"];
  EXPECT_NEAR(cell["safe"].back()["batch"].get<double>(), batch, 0.01 * batch);
  EXPECT_EQ(cell["safe"].back()["any_length"], true);
  EXPECT_EQ(cell["safe"].back()["steps_computed"], 6);
  EXPECT_EQ(cell["source"], "simulated");
  EXPECT_THAT(cell.at("versions").dump(), AllOf(HasSubstr("PyTorch"), HasSubstr("cuDNN")));
}

TEST_F(Scripts, OtherLibrariesTrainUnmodified) {
  for (const char* script : {"train_lightning.py {batch}", "train_bert.py {batch} {seed}",
                             "train_ultralytics.py {batch}", "train_detr.py {batch}"}) {
    const Finished finished =
        run("trial --json -d sim:t4 --batch 2 --steps 100 -p executed_steps=4", script);
    ASSERT_EQ(finished.status, 0) << script << finished.err;
    EXPECT_EQ(finished.json()["steps_computed"], 4) << script;
    EXPECT_EQ(finished.json()["steps_completed"], 100) << script;
  }
}

TEST_F(Scripts, ALossThatIsKeptIsALeak) {
  const Json cell = cell_of("", "train_with_habit.py {batch} keeps-loss");
  EXPECT_THAT(cell["notes"].dump(),
              AllOf(HasSubstr("This is a leak"), HasSubstr("train_with_habit.py:17")));
}

TEST_F(Scripts, ARareLongInputLimitsTheBatch) {
  const Json cell = cell_of("", "train_with_habit.py {batch} long-input");
  EXPECT_EQ(cell["safe"].back()["limited_by"], "input-spike");
  EXPECT_LT(3 * cell["safe"].back()["batch"].get<int>(), cell["max_batch"].get<int>());
  EXPECT_THAT(cell["notes"].dump(), ::testing::Not(HasSubstr("leak")));
}

TEST_F(Scripts, ABatchThatRanTooFewStepsIsNotConfirmed) {
  const Json cell = cell_of("--steps 100", "train_with_habit.py {batch} has-little-data 512");
  ASSERT_GT(cell["safe"][0]["batch"], 100);
  EXPECT_THAT(cell["notes"].dump(), HasSubstr("that batch is only simulated"));
}

TEST_F(Scripts, AreCreditedToACardOnlyIfItRanTheirSafeBatch) {
  // oombench takes the double for a real card. This gives the script the virtual card in its place.
  const std::string launcher = folder.write("launch.py", R"(
import json, os, sys
settings = json.loads(os.environ["OOMBENCH_SCRIPT"]) | {"virtual_library": sys.argv[1]}
os.environ["OOMBENCH_SCRIPT"] = json.dumps(settings)
del os.environ["LD_LIBRARY_PATH"]
os.environ["OOMBENCH_VIRTUAL_CARD"] = sys.argv[2]
os.execv(sys.argv[3], sys.argv[3:])
)");
  const std::string command = fmt::format(
      "{0} -I {1} {2} {3} {0} {4} {{batch}}", shell_word(python), launcher,
      shell_word((build_folder() / "bin/oombench-pytorch/virtual_card.so").string()),
      shell_word(pytorch::setup_to_text({.card = engine::find_card("t4")})),
      shell_word((source_folder() / "tests/data/scripts/train_with_habit.py").string()));
  const auto cell_with = [&](const char* habit) {
    const Finished finished = under_double(
        "total_mib=8192",
        fmt::format("run --json -d cuda:0 --steps 100 --no-remedies -p executed_steps=4 -- {} {}",
                    command, habit));
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.json().at("cells").at(0);
  };
  const Json confirmed = cell_with("none");
  EXPECT_EQ(confirmed["source"], "simulated") << "the double is no measurement";
  EXPECT_FALSE(confirmed["timing"].is_null());
  EXPECT_THAT(confirmed["notes"].dump(), HasSubstr("The max batch is simulated"));
  EXPECT_EQ(confirmed["safe"][0]["seeds_simulated"], true);
  const Json unconfirmed = cell_with("has-little-data 256");
  EXPECT_THAT(unconfirmed["notes"].dump(), ::testing::Not(HasSubstr("The card ran")));
  EXPECT_TRUE(unconfirmed["timing"].is_null());
}

TEST_F(Scripts, AreSweptAgainOnResumingUnderAnotherPython) {
  const std::string options = "--steps 100 -p executed_steps=4 --no-remedies";
  const std::string script = "train_with_habit.py {batch} none";
  Json earlier = run("run --json -d sim:t4 " + options, script).json();
  Json& stored = earlier.at("cells").at(0);
  const Json max_batch = std::exchange(stored.at("max_batch"), 9999);
  const auto resumed_max_batch = [&] {
    folder.write("r.json", earlier.dump());
    return cell_of(options + " --resume --out r.json", script).at("max_batch");
  };
  EXPECT_EQ(resumed_max_batch(), 9999);
  stored.at("command").at(0) = "/opt/other/bin/python";
  EXPECT_EQ(resumed_max_batch(), max_batch);
}

TEST_F(Scripts, CannotOverwriteAFile) {
  const std::string checkpoint = folder.write("checkpoint.pt", "weeks of training");
  const std::string trial = "trial -d sim:t4 --batch 2 --steps 3";
  std::ignore = run(trial, "train_with_habit.py {batch} saves");
  EXPECT_EQ(content_of(checkpoint), "weeks of training");
  EXPECT_EQ(run(trial + " --unconfined", "train_with_habit.py {batch} saves").status, 0);
  EXPECT_NE(content_of(checkpoint), "weeks of training");
}

TEST_F(Scripts, AreToldWhereToWriteWhenSavingFails) {
  const std::string script = folder.write("save.py", "import torch\ntorch.save(0, '/dev/a.pt')\n");
  const Finished finished =
      oombench(fmt::format("run -d sim:t4 -- {} {} {{batch}}", shell_word(python), script));
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("Have it write to {scratch}"));
}

TEST_F(Scripts, ShowTheirOwnFailures) {
  const Finished finished = run("run -d sim:t4", "train_with_habit.py {batch} fails");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("Traceback"), HasSubstr("the labels are missing")));
}

TEST_F(Scripts, AreToldThatTorchrunNeedsARealCard) {
  const std::string script =
      folder.write("ddp.py", "import torch\ntorch.distributed.init_process_group('nccl')\n");
  const Finished finished =
      oombench(fmt::format("run -d sim:t4 -j 2 -- {} -m torch.distributed.run {} {{batch}}",
                           shell_word(python), script));
  EXPECT_EQ(finished.status, 3) << finished.err;
  EXPECT_THAT(finished.out + finished.err, HasSubstr("NCCL"));
}

TEST_F(Scripts, AreToldWhatTheVirtualCardLacks) {
  const Finished finished = run("run -d sim:t4", "train_with_habit.py {batch} graphs");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.out + finished.err, HasSubstr("the virtual card does not support"));
}

}  // namespace
}  // namespace oombench::test
