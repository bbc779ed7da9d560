// What limits a batch, and the questions that a buyer asks.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/engine/search/value_search.hpp"
#include "harness/gpu/host/discovery.hpp"
#include "harness/pytorch/script_workload.hpp"
#include "tests/support/programs.hpp"
#include "workloads/core/definition/recording.hpp"

namespace oombench::test {
namespace {

nlohmann::json answer_to(const std::string& options) {
  return oombench("run --json " + options).json()["cells"][0]["safe"].back();
}

TEST(LimitedBy, IsWhatCostsTheMostBatchSize) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"-w resnet50", "capacity"},
      {"-w vgg16", "fragmentation"},
      {"-w mask-rcnn -p max_side=0 --steps 100 --seeds 2", "input-spike"},
      {"-w resnet50-caffe", "validation"},
      {"-w v2b --leak 64MiB --steps 100", "leak"},
      {"-w v2b --co-tenant 8GiB", "other-process"},
      {"-w v2b -p outside_pool=8GiB", "outside-pool"}};
  for (const auto& [cell, factor] : cases)
    EXPECT_EQ(answer_to("-d sim:rtx-3090 " + cell)["limited_by"], factor) << cell;
}

TEST(LimitedBy, GivesTheBatchThatASweepWithTheChangeFinds) {
  const std::string cell = "-d sim:t4 -w v2b --steps 100";
  EXPECT_EQ(answer_to(cell)["relief"]["batch"],
            answer_to(cell + " --allocator pytorch,expandable_segments:True")["batch"]);
}

TEST(Report, OfTheWholeCatalogueFitsOneScreen) {
  const std::vector<std::string> lines = split(
      oombench("show " + (source_folder() / "results/simulated/rtx-3090.json").string()).out, '\n');
  EXPECT_THAT(lines.size(), ::testing::AllOf(::testing::Gt(17), ::testing::Le(60)));
  for (const std::string& line : lines) EXPECT_LE(line.size(), 100) << line;
}

TEST(OneBatch, IsSafeUpToTheSafeBatchAndOnTheCardThatIsNamed) {
  const std::string cell = "-w pointpillars --steps 100 --seeds 4";
  const int safe = answer_to("-d sim:t4 " + cell)["batch"];
  const auto ask = [&](const std::string& card, int batch) {
    return oombench(fmt::format("run --json -d sim:{} {} --batch {}", card, cell, batch));
  };
  EXPECT_EQ(ask("t4", safe).status, 0);
  const Finished refused = ask("t4", safe + 1);
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(schema_errors(refused.out), "");
  EXPECT_EQ(ask(refused.json()["cells"][0]["smallest_card"], safe + 1).status, 0);
}

TEST(ValueSearch, FindsAValueThatIsSafeWhereTheNextIsNot) {
  for (const auto& [cell, stride] :
       {std::pair{"-w resnet18", 1}, {"-w yolov3-tiny -p multiscale=false", 32}}) {
    const std::string run = fmt::format("-d sim:t4 {} --steps 100 --batch 16", cell);
    const int size = answer_to(run + " --search size")["value"];
    EXPECT_EQ(oombench(fmt::format("run {} -p size={}", run, size)).status, 0) << cell;
    EXPECT_EQ(oombench(fmt::format("run {} -p size={}", run, size + stride)).status, 1) << cell;
  }
  EXPECT_EQ(oombench("run -d sim:t4 -w vgg16 --batch 1000000 --search size").status, 1);
}

TEST(ValueSearch, TriesFewValuesOfAScriptAndLosesLittleByIt) {
  // Each step allocates one tensor, of as many MiB as the value.
  auto script = std::make_shared<Workload>(
      pytorch::script_workload({"train", "{batch}", "{mib}"}, {}, "mib", true));
  int recordings = 0;
  script->script.value().record = [&](const Arguments& arguments) {
    ++recordings;
    const Recording::Events step = {
        {.bytes = std::get<std::int64_t>(arguments.values.at("mib")) * kMiB},
        {.kind = RecordedEvent::Kind::free}};
    return std::make_shared<Recording>(Recording{.sites = {"train"},
                                                 .first_step = step,
                                                 .later_steps = {step},
                                                 .order = {0},
                                                 .slot_count = 1});
  };
  const engine::Cell cell = engine::make_cell({.workload = script});
  const engine::Target target = gpu::open_target(gpu::simulated_card("t4"), 1);
  const engine::TrialSpec spec = target.place(cell.spec, 5);
  const SweepSettings settings{.steps = {100}, .headroom_percent = 5, .batch = 1, .search = "mib"};
  const auto found =
      engine::find_safe_values(cell, target, engine::Evidence(spec, *target.runner), settings);

  const Bytes bytes = found.at(0).value.value() * kMiB;
  EXPECT_LE(bytes, spec.room_bytes());
  EXPECT_GT(bytes, spec.room_bytes() / 32 * 31);
  EXPECT_LE(recordings, 16);
}

TEST(Night, FailsOnAProductionBatchThatIsNotSafe) {
  const auto night = [](int batch) {
    const ScratchFolder folder;
    return oombench(fmt::format("nightly -d sim:t4 -w v2b --steps 5 --no-bench --dir {} --batch {}",
                                folder / "", batch));
  };
  EXPECT_EQ(night(8).status, 0);
  EXPECT_EQ(night(80).status, 1);
}

TEST(Risk, ThatTakesManySeedsStillStopsAtTheTimeLimit) {
  EXPECT_EQ(oombench("run -d sim:t4 -w pointpillars --risk 0.01% --time-limit 1s").status, 3);
}

}  // namespace
}  // namespace oombench::test
