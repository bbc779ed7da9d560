// Batches that pass every seed, and are still not safe.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

Json longest_run_of(const std::string& options) {
  return oombench("run --json " + options).json()["cells"][0]["safe"].back();
}

TEST(SafeBatch, SurvivesAnyPartOfTheHeadroomInEveryCircumstance) {
  const std::string cell = "-w vgg16 -d sim:rtx-3060-12gb";
  const int safe = longest_run_of(cell)["batch"];
  ASSERT_GT(safe, 80);
  for (const char* circumstance :
       {"--co-tenant 17MiB", "--co-tenant 200MiB", "--co-tenant 333MiB", "--co-tenant 500MiB",
        "--addresses ascending", "--addresses reusing", "--lasting-blocks early",
        "--lasting-blocks late"}) {
    for (const int batch : {safe, safe - 1, safe - 3, safe / 8 * 8}) {
      const std::string trial = fmt::format("trial {} --batch {} --steps 1000 --no-remedies {}",
                                            cell, batch, circumstance);
      EXPECT_EQ(oombench(trial).status, 0) << trial;
    }
  }
}

// With cuDNN's own choices the safe batch is 393. The estimate's best guess alone would allow 418,
// at which real PyTorch dies in its fourth step.
TEST(SafeBatch, DoesNotRestOnTheEstimatesChoiceOfEngines) {
  EXPECT_LE(longest_run_of("-w vgg16 -d sim:a100-40gb")["batch"], 393);
}

// Real PyTorch dies at 447 with 4% taken. Only about one draw in forty shows that.
TEST(SafeBatch, DoesNotRestOnALuckyHandfulOfDraws) {
  EXPECT_LT(longest_run_of("-w vgg16 -d sim:l40s --no-remedies")["batch"], 440);
}

TEST(Remedies, RepeatTheCircumstancesOfTheLimit) {
  const Json cell = oombench("run --json -w vgg16 -d sim:rtx-3090").json()["cells"][0];
  const int draw = cell["safe"].back()["limit"]["variation"]["workspace_draw"];
  ASSERT_GT(draw, 0);
  ASSERT_FALSE(cell["remedies"]["tried"].empty());
  for (const Json& remedy : cell["remedies"]["tried"]) {
    EXPECT_THAT(remedy["reproduce"].get<std::string>(),
                HasSubstr(fmt::format("--workspace-draw {} ", draw)));
  }
}

// On this card cuDNN copies the operands of the first layer, which the best guess does not expect.
TEST(SafeBatch, HoldsTheLargestWorkspaceWhereTheFrameworkCannotFallBack) {
  const std::string cell = "-w yolov3-tiny -d sim:rtx-3090 --steps 1000";
  const int safe = longest_run_of(cell)["batch"];
  const std::string trial = "trial --no-remedies --workspace-draw 1 --headroom 4% " + cell;
  EXPECT_EQ(oombench(fmt::format("{} --batch {}", trial, safe)).status, 0);
  EXPECT_EQ(oombench(fmt::format("{} --batch {}", trial, safe + 2)).status, 1);
}

TEST(SafeBatch, HoldsTheOneLargeImageOfAUsersTable) {
  const ScratchFolder folder;
  const std::string cell =
      "-w resnet18 -d sim:t4 --steps 100 -p sizes=" +
      folder.write("sizes.csv", "width,height,count\n640,480,999999\n4000,3000,1\n");
  const Json safe = longest_run_of(cell);
  EXPECT_GT(safe["batch_without_worst_input"], 10 * safe["batch"].get<int>());
  EXPECT_THAT(oombench("run " + cell).out, HasSubstr("4000"));

  const std::string trial = "trial --no-remedies --plant 5:width=4000,height=3000 " + cell;
  const int batch = safe["batch"];
  EXPECT_EQ(oombench(fmt::format("{} --batch {}", trial, batch)).status, 0);
  EXPECT_EQ(oombench(fmt::format("{} --batch {}", trial, batch + 2)).status, 1);
}

TEST(Remedies, ThatWorkedHoldOnOtherSeeds) {
  const Json remedies =
      oombench("trial -d sim:t4 -w mask-rcnn -p max_side=0 --batch 6 --steps 1000 --json")
          .json()["remedies"]["tried"];
  int cures = 0;
  for (const Json& remedy : remedies) {
    if (!remedy["worked"]) continue;
    ++cures;
    for (const int seed : {101, 102, 103, 104, 105}) {
      const std::string command = remedy["reproduce"];
      const Finished finished = shell(fmt::format(
          "$(echo {} | sed 's/--seed [0-9]*/--seed {}/') --no-remedies", command, seed));
      EXPECT_EQ(finished.status, 0) << command << " on seed " << seed << finished.err;
    }
  }
  EXPECT_GT(cures, 0);
}

TEST(Precision, ThatTheCardLacksIsRefusedAndNeverOffered) {
  const Finished refused = oombench("trial -w resnet18 -d sim:t4 --precision amp-bf16 --batch 8");
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.out + refused.err, HasSubstr("bf16"));
  const std::string offered =
      oombench(
          "trial -w resnet18 -d sim:rtx-3090 --precision amp-bf16 --batch 8 --steps 5 "
          "--min-capacity --json")
          .json()["min_capacity"]["cards"]
          .dump();
  EXPECT_THAT(offered, HasSubstr("rtx-3060-12gb"));
  EXPECT_THAT(offered, ::testing::Not(HasSubstr("t4")));
}

}  // namespace
}  // namespace oombench::test
