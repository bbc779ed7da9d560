#include <gmock/gmock.h>

#include <set>

#include "harness/documents/run.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using ::testing::HasSubstr;

/// The remedies that worked. Each one's command must bear out what is said of it.
std::set<std::string> cures_of(const nlohmann::json& remedies) {
  std::set<std::string> cures;
  for (const auto& remedy : remedies["tried"]) {
    const int status = shell(remedy["reproduce"].get<std::string>() + " --no-remedies").status;
    if (remedy["worked"]) {
      EXPECT_EQ(status, 0) << remedy;
      cures.insert(remedy["kind"]);
    }
  }
  return cures;
}

TEST(Remedies, ForTooLargeABatchAreThoseThatNeedLess) {
  const Finished finished = oombench("trial -d sim:t4 -w resnet50 --batch 256 --json");
  EXPECT_EQ(cures_of(finished.json()["remedies"]),
            (std::set<std::string>{"accumulation", "amp", "checkpoint", "input-cap"}));
  EXPECT_EQ(schema_errors(finished.out), "");
}

TEST(Remedies, ForValidationChangeValidation) {
  const auto remedies = oombench(
                            "trial -d sim:t4 -w resnet50 --batch 32 -p val_every=10 -p "
                            "val_batch=600 -p val_grad=true --json")
                            .json()["remedies"];
  const auto cures = cures_of(remedies);
  EXPECT_TRUE(cures.contains("no-grad") && cures.contains("validation-batch"));
  EXPECT_EQ(remedies["smaller_batch_helps"], false);
}

TEST(Remedies, MustSurviveALateValidationToo) {
  const auto remedies = oombench(
                            "trial -w caffenet -d sim:t4 --capacity 2GiB --batch 512 --steps 5000 "
                            "-p caffe=2014 -p test_batch=600 -p test_interval=2000 --json")
                            .json()["remedies"];
  EXPECT_FALSE(cures_of(remedies).contains("accumulation"));
}

TEST(Remedies, DoNotMerelyPostponeALeak) {
  const Finished finished =
      oombench("trial -d sim:t4 -w resnet50 --batch 160 --leak 10MiB --steps 100000");
  EXPECT_THAT(finished.out, HasSubstr("No smaller batch can help"));
  EXPECT_THAT(finished.out, HasSubstr("None of the remedies"));
}

TEST(MinCapacity, IsEnoughAndNoMore) {
  for (const std::string options :
       {"-w mask-rcnn --batch 4 --steps 30", "-w resnet50 --batch 90 --allocator bfc"}) {
    const std::string trial = "trial -d sim:t4 --no-remedies " + options;
    const Finished finished = oombench(trial + " --min-capacity --json");
    const auto least = finished.json()["min_capacity"];
    const std::int64_t bytes = least["usable_bytes"];
    EXPECT_EQ(oombench(trial + " --capacity " + std::to_string(bytes)).status, 0);
    EXPECT_EQ(oombench(trial + " --capacity " + std::to_string(bytes - (1 << 20))).status, 1);
    EXPECT_THAT(least["cards"].dump(), HasSubstr("rtx-3090"));
    EXPECT_THAT(least["cards"].dump(), ::testing::Not(HasSubstr("k600")));
    EXPECT_EQ(schema_errors(finished.out), "");
  }
}

TEST(Survival, ShowsWhyTheNextBatchIsNotSafe) {
  const Finished finished =
      oombench("run -d sim:t4 -w mask-rcnn -p max_side=0 --steps 200 --seeds 6 --json");
  const auto cell = finished.json()["cells"][0];
  EXPECT_EQ(cell["survival"].front()["batch"], cell["safe"][0]["batch"]);
  EXPECT_TRUE(cell["survival"].front()["failed_at"].empty());
  EXPECT_EQ(cell["survival"].back()["batch"], cell["max_batch"]);
  EXPECT_GT(cell["survival"].back()["failed_at"].size(), 3);
  EXPECT_TRUE(cures_of(cell["remedies"]).contains("input-cap"));
  EXPECT_THAT(finished.err, HasSubstr("Expect about"));
}

TEST(Sweep, JudgesAMultiScaleRunAtItsLargestSizeHoweverShort) {
  const auto safe = [](const std::string& options) {
    return oombench("run -d sim:t4 -w yolov3-tiny --steps 1 --seeds 1 --json " + options)
        .json()["cells"][0]["safe"][0]["batch"];
  };
  EXPECT_EQ(safe(""), safe("-p size=608 -p multiscale=false"));
}

TEST(Sweep, LowersTheSafeBatchForALeakAndForValidation) {
  const std::string run = "run -d sim:t4 --capacity 2GiB -w resnet50 --steps 10,300 --json ";
  for (const std::string options : {"--leak 2MiB", "-p val_every=100 -p val_grad=true"}) {
    const auto safe = oombench(run + options).json()["cells"][0]["safe"];
    EXPECT_GT(safe[0]["batch"], safe[1]["batch"]) << options;
    EXPECT_EQ(safe[0]["any_length"], false) << options;
    EXPECT_EQ(safe[1]["limit"]["failure"]["cause"], options[1] == 'p' ? "validation" : "leak");
  }
}

}  // namespace
}  // namespace oombench::test
