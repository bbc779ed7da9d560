#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/engine/device/card.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using namespace engine;

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

const std::string small_sweep =
    "run -d sim:t4 --capacity 3GiB -w pointpillars -w v2b --steps 5,20 --seeds 3";

nlohmann::json without_host_facts(nlohmann::json document) {
  document.erase("timing");
  document.erase("environment");
  return document;
}

TEST(Cli, RefusesBadUsageNamingTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"trial -w resnet50 --batch 0", "--batch"},
      {"trial -w resnet50 --batch -4", "--batch"},
      {"trial -w resnet50 --batch 99999999999999999999", "--batch"},
      {"trial -w resnet50 --batch 1 --seed -1", "--seed"},
      {"trial -w resnet50 -w v2b --batch 1", "--workload"},
      {"trial --batch 1", "--workload"},
      {"run --capacity -1", "--capacity"},
      {"run --capacity 99999999999GiB", "--capacity"},
      {"run --steps 10,000", "--steps"},
      {"run --seeds 0", "--seeds"},
      {"run --shard 3/2", "--shard"},
      {"run --resume", "--out"},
      {"run --time-limit soon", "--time-limit"},
      {"run -w yolov3 --precision amp", "only fp32"},
      {"run -w yolov3 -p size=600", "multiple of 32"},
      {"run -w yolov3 -p size=0", "32"},
      {"run -w caffenet -p caffe=2", "1.0, 2014"},
      {"trial -w resnet50-caffe -p instance=convolution -p engine=cudnn --batch 1",
       "invalid network"},
      {"run --leak -1", "--leak"},
      {"run --co-tenant lots", "--co-tenant"},
      {"run -p nccl_reserve=9PiB", "nccl_reserve"},
      {"run --jobs 0", "--jobs"},
      {"run --headroom 5", "--headroom"},
      {"run -w detr", "'detr'. Choose from"},
      {"run -w resnet50 --search size", "--search needs the --batch"},
      {"run -w resnet50 --batch 8 --search mode", "numeric parameter 'mode'"},
      {"run -w resnet50 -w v2b --label one", "--label"},
      {"trial -w resnet50 --batch 1 -d sim:all", "one card"},
      {"run -w resnet5", "did you mean 'resnet50'"},
      {"run -w resnet50,v2b", "unknown --workload"},
      {"run -d sim:rtx3090", "did you mean 'rtx-3090'"},
      {"run -d t4", "did you mean 'sim:t4'"},
      {"run --allocator torch", "did you mean 'pytorch'"},
      {"run --allocator pytorch,expandable_segment:True", "did you mean 'expandable_segments'"},
      {"run --allocator pytorch,allow_growth:true", "'allow_growth'"},
      {"run --allocator direct,memory_fraction:0.5", "'memory_fraction'"},
      {"run --allocator pytorch,max_split_size_mb:8", "max_split_size_mb"},
      {"run --allocator pytorch,roundup_power2_divisions:3", "roundup_power2_divisions"},
      {"run --allocator pytorch,memory_fraction:0.5,memory_fraction:0.6", "two different"},
      {"run --allocator bfc,memory_fraction:0.5,memory_limit_bytes:9", "not both"},
      {"run --precission amp", "did you mean '--precision'"},
      {"rum", "did you mean 'run'"},
      {"run -p maxside=0", "did you mean 'max_side'"},
      {"run -w resnet50 -p max_side=0", "unknown parameter"},
      {"run -p optimizer=adamw", "sgd, adam"},
      {"run -w mask-rcnn -p height=480", "height and width"},
      {"run --preset full --out /nonexistent/result.json", "--out"},
      {"run --preset full --out /tmp", "--out"},
      {"replay /nonexistent.trace", "No such file"},
      {"explain /nonexistent.log", "No such file"},
      {"explain /tmp", "Is a directory"},
      {"explain /dev/null", "is empty"},
      {"explain /dev/null second.log", "unexpected argument"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = oombench(arguments);
    EXPECT_EQ(finished.status, 2) << arguments;
    EXPECT_THAT(finished.err, HasSubstr(cause)) << arguments;
    EXPECT_EQ(finished.out, "") << arguments;
  }
}

TEST(Cli, NeverSimulatesAGpuThatWasNamed) {
  const Finished finished = oombench("run -d cuda:0 --json");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, ContainsRegex("cannot use cuda:0: .+"));
  EXPECT_EQ(finished.out, "");
}

TEST(Cli, SaysWhenAndWhyAutoSimulates) {
  const Finished finished = shell("OOMBENCH_WORKER=/nonexistent oombench trial -w v2b --batch 1");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, ContainsRegex("No usable GPU: .*CUDA toolkit.*Simulating"));
  EXPECT_THAT(finished.out, HasSubstr("SIMULATED"));
}

TEST(Cli, GivesOneResultWhateverTheNumberOfJobs) {
  const Finished alone = oombench(small_sweep + " --json --jobs 1");
  ASSERT_EQ(alone.status, 0);
  EXPECT_EQ(without_host_facts(alone.json()),
            without_host_facts(oombench(small_sweep + " --json --jobs 5").json()));
  EXPECT_EQ(schema_errors(alone.out), "");
}

TEST(Cli, PrintsACommandThatReproducesEachLimit) {
  const ScratchFolder folder;
  const std::string card =
      folder.write("it's a $card.json", card_to_json(find_card("gtx-1060-6gb")));
  const Finished sweep =
      oombench("run -w pointpillars -w v2b --steps 20 --seeds 2 --details --out " +
               folder / "r.json" + " -d " + shell_word("sim:" + card));
  const auto cells = nlohmann::json::parse(content_of(folder / "r.json"))["cells"];
  ASSERT_EQ(cells.size(), 2);
  for (const auto& cell : cells) {
    const auto& failure = cell["safe"][0]["limit"]["failure"];
    EXPECT_THAT(sweep.out, HasSubstr(failure["short_reproduce"]));
    EXPECT_THAT(sweep.out, ::testing::Not(HasSubstr("-p mode=train")));
    for (const std::string command : {failure["reproduce"], failure["short_reproduce"]}) {
      const Finished again = shell(command + " --json --no-remedies");
      EXPECT_EQ(again.status, 1);
      EXPECT_EQ(again.json()["failure"], failure);
      EXPECT_EQ(schema_errors(again.out), "");
    }
  }
}

TEST(Cli, AnswersForOneBatchOnSeveralCardsAndShowsThatAgain) {
  const ScratchFolder folder;
  const Finished asked = oombench(
      "run -d sim:t4 -d sim:quadro-k600 -d sim:t4 -w resnet18 -p size=1024 --batch 2 --steps 3 "
      "--label mine --out " +
      folder / "r.json");
  EXPECT_EQ(asked.status, 1);
  EXPECT_THAT(
      asked.out,
      ContainsRegex("quadro-k600 +SIMULATED.* no \\([01]\\)\nt4 +SIMULATED.* yes\n\n.*mine +t4\n"));
  EXPECT_EQ(shell("ls " + folder / "").out, "r-quadro-k600.json\nr-t4.json\n");
  EXPECT_EQ(schema_errors(content_of(folder / "r-t4.json")), "");
  EXPECT_EQ(oombench("show " + folder / "").out, asked.out);
  EXPECT_EQ(oombench("publish " + folder / "" + " --out " + folder / "site").status, 3);
}

TEST(Cli, SaysThatARunLengthWithACommaIsAmbiguous) {
  const std::string run = "run -d sim:quadro-k600 -w resnet50 -p size=2048 --steps ";
  EXPECT_THAT(oombench(run + "7,500").err,
              HasSubstr("ambiguous, and is read as the run lengths 7 and 500"));
  EXPECT_THAT(oombench(run + "7,5000").err, ::testing::Not(HasSubstr("ambiguous")));
}

TEST(Cli, ListsAWorkloadALineAndTheParametersOfOne) {
  EXPECT_THAT(oombench("list workloads").out, ::testing::Not(HasSubstr("optimizer=")));
  EXPECT_THAT(oombench("list workloads v2b").out,
              ::testing::AllOf(HasSubstr("gpus="), ::testing::Not(HasSubstr("resnet"))));
}

TEST(Cli, MakesACellOfEachCombination) {
  const auto cells =
      oombench(
          "run -d sim:quadro-k600 -w resnet50 -w v2b -p gpus=2 --steps 3 --batch 1 --json "
          "--precision fp32 --precision amp --allocator direct --allocator pytorch")
          .json()["cells"];
  ASSERT_EQ(cells.size(), 8);
  EXPECT_FALSE(cells[0]["parameters"].contains("gpus"));
  EXPECT_EQ(cells[7]["parameters"]["gpus"], 2);
  EXPECT_EQ(cells[7]["parameters"]["optimizer"], "adam");
}

TEST(Cli, KeepsTheOldFileAndPrintsTheResultWhenTheDiskFills) {
  const ScratchFolder folder;
  const std::string file = folder.write("result.json", "old");
  const Finished finished =
      shell("(trap '' XFSZ; ulimit -f 1; oombench trial -w v2b --batch 1 -d sim:t4 --out " + file +
            " 2>&1; echo status $?) | cat");
  EXPECT_THAT(finished.out, ContainsRegex("Survived.*cannot write.*status 4"));
  EXPECT_EQ(content_of(file), "old");
  EXPECT_EQ(shell("ls -A " + folder / "").out, "result.json\n");
}

TEST(Cli, HasExamplesInEveryHelp) {
  for (const std::string command :
       {"run", "trial", "replay", "explain", "list", "probe", "selftest", "incidents", "merge",
        "compare", "accept", "publish"}) {
    const Finished finished = oombench(command + " --help");
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.out, HasSubstr("Examples:\n  oombench " + command));
  }
}

TEST(Schema, RefusesADocumentThatHidesItsSource) {
  const ScratchFolder folder;
  auto document = oombench("replay --json " + folder.write("t", "a 0 1")).json();
  EXPECT_EQ(schema_errors(document.dump()), "");
  document.erase("source");
  EXPECT_NE(schema_errors(document.dump()), "");
}

TEST(Cli, ASweepWithoutRemediesFindsTheSameBatches) {
  const std::string sweep = "run -d sim:t4 -w unet3d --json";
  auto whole = oombench(sweep).json().at("cells").at(0);
  ASSERT_FALSE(whole.at("remedies").is_null());
  whole["remedies"] = nullptr;
  whole["survival"].clear();
  EXPECT_EQ(oombench(sweep + " --no-remedies").json().at("cells").at(0), whole);
}

}  // namespace
}  // namespace oombench::test
