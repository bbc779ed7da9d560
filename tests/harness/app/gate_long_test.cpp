// compare, merge and --resume, as a user runs them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>

#include "harness/app/gate/acceptance.hpp"
#include "harness/documents/reading.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using namespace app;

using ::testing::HasSubstr;
using Document = nlohmann::json;

const std::string frozen_result = source_folder() / "tests/data/results/run-1.json";
const std::string gate_sweep =
    "run -d sim:t4 --capacity 1GiB -w resnet18 -w yolov3-tiny -w caffenet -p test_batch=4 --steps "
    "5,20 --seeds 2 ";

Document findings_in(const std::string& text) {
  Document document = Document::parse(text);
  document.erase("timing");
  document.erase("environment");
  return document;
}

void call_measured(Document& run) {
  run["source"] = run["cells"][0]["source"] = "measured";
  run["cells"][0]["timing"] = {{"started_at", ""}, {"seconds", 1}, {"samples_per_second", 100}};
}

struct Night {
  const char* says;
  int status;
  std::function<void(Document&)> change;
};

TEST(Compare, FailsOnEachRegressionAndNeverPassesWhatItDidNotCheck) {
  const auto scale = [](Document& number, double factor) {
    number = static_cast<std::int64_t>(number.get<double>() * factor);
  };
  const auto unsettle = [](Document& run, const char* outcome) {
    run["cells"][1].update({{"outcome", outcome}, {"safe", Document::array()}});
  };
  const std::vector<Night> nights = {
      {"PASS", 0, [](auto& /*run*/) {}},
      {"rose", 0,
       [&](auto& run) {
         scale(run["cells"][0]["max_batch"], 2);
         for (auto& safe : run["cells"][0]["safe"]) scale(safe["batch"], 2);
       }},
      {"above its max batch", 3, [&](auto& run) { scale(run["cells"][0]["safe"][0]["batch"], 2); }},
      {"is there twice", 3, [](auto& run) { run["cells"].push_back(run["cells"][0]); }},
      {"lists cells as missing", 3, [](auto& run) { run["missing"] = {"vgg16, fp32, pytorch"}; }},
      {"before its baseline", 3,
       [](auto& run) { run["timing"]["started_at"] = "2020-01-01T00:00:00Z"; }},
      {"only 1 of its 2 shards", 3, [](auto& run) { run["shard"]["count"] = 2; }},
      {"has no peak", 3, [](auto& run) { run["cells"][0]["safe"][0]["peak_allocated_bytes"] = 0; }},
      {"allocator: pytorch -> direct\n      changed: max batch: ", 3,
       [](auto& run) { run["cells"][0]["allocator"] = "direct"; }},
      {"optimizer: sgd -> adam", 3,
       [](auto& run) { run["cells"][0]["parameters"]["optimizer"] = "adam"; }},
      {"driver:  -> 999", 0, [](auto& run) { run["environment"]["driver"] = "999"; }},
      {"PASS", 0, [](auto& run) { run["cells"][0]["timing"]["samples_per_second"] = 95; }},
      {"PASS", 0, [](auto& run) { run["cells"][0]["parameters"]["added_later"] = 0; }},
      {"safe batch for 20 steps fell", 1,
       [&](auto& run) { scale(run["cells"][0]["safe"][1]["batch"], 0.9); }},
      {"max batch fell", 1, [&](auto& run) { scale(run["cells"][0]["max_batch"], 0.9); }},
      {"now dies at step", 1,
       [](auto& run) { run["cells"][1]["safe"][1]["limit"]["failure"]["step"] = -1; }},
      {"now dies at step -1, not", 1,
       [](auto& run) { run["cells"][0]["safe"][1]["limit"]["failure"]["step"] = -1; }},
      {"now dies at step -1 (simulated), not", 1,
       [](auto& run) {
         auto& limit = run["cells"][0]["safe"][1]["limit"];
         limit["failure"]["step"] = -1;
         limit["variation"] = {{"addresses", "ascending"},
                               {"lasting_blocks", ""},
                               {"planted", ""},
                               {"workspace_draw", 0}};
       }},
      {"grew by", 1,
       [&](auto& run) { scale(run["cells"][0]["safe"][0]["peak_allocated_bytes"], 1.05); }},
      {"a fault is new", 1, [&](auto& run) { unsettle(run, "fault"); }},
      {"samples a second fell", 1,
       [](auto& run) { run["cells"][0]["timing"]["samples_per_second"] = 80; }},
      {"usable bytes fell", 1, [&](auto& run) { scale(run["card"]["usable_bytes"], 0.9); }},
      {"not settled", 3, [&](auto& run) { unsettle(run, "timeout"); }},
      {"no current cell", 3, [](auto& run) { run["cells"].erase(1); }},
      {"no current cell", 3, [](auto& run) { run["cells"][0]["parameters"]["size"] = 128; }},
      {"not run for 20 steps", 3, [](auto& run) { run["cells"][0]["safe"].erase(1); }},
      {"speed was not measured", 3, [](auto& run) { run["cells"][0]["timing"] = nullptr; }},
      {"is simulated", 3,
       [](auto& run) { run["source"] = run["cells"][0]["source"] = "simulated"; }},
      {"model", 3, [](auto& run) { run["card"]["model"] = "Another"; }},
      {"headroom", 3, [](auto& run) { run["settings"]["headroom_percent"] = 0; }},
      {"its headroom was 5%, and is 1%", 3,
       [](auto& run) { run["cells"][0]["own_headroom_percent"] = 1; }},
      {"real PyTorch ran out of memory", 1,
       [](auto& run) {
         run["cells"][0]["verified"] = {{"passed", false},
                                        {"torch", "2.8.0"},
                                        {"torchvision", "0.23.0"},
                                        {"card", "T4"},
                                        {"batch", run["cells"][0]["safe"][1]["batch"]},
                                        {"steps", 20},
                                        {"max_batch", nullptr},
                                        {"timing", {{"step_seconds", nullptr}}}};
       }},
      {"use a newer one", 2, [](auto& run) { run["schema_version"] = 2; }},
      {"damaged", 2, [](auto& run) { run["cells"][0].erase("safe"); }},
      {"not an oombench result", 2,
       [](auto& run) {
         run = {{"benchmarks", 1}};
       }},
  };
  const ScratchFolder folder;
  Document baseline = Document::parse(content_of(frozen_result));
  call_measured(baseline);
  const std::string command =
      "compare " + folder.write("baseline.json", baseline.dump()) + " " + folder / "tonight.json";
  for (const Night& night : nights) {
    Document tonight = baseline;
    night.change(tonight);
    folder.write("tonight.json", tonight.dump());
    const Finished finished = oombench(command);
    EXPECT_EQ(finished.status, night.status) << night.says << finished.out;
    EXPECT_THAT(finished.out + finished.err, HasSubstr(night.says));
  }
  folder.write("tonight.json", baseline.dump().substr(0, 900));
  EXPECT_THAT(oombench(command).err, HasSubstr("cut short"));
}

TEST(Compare, LetsNoRunHideOrStandInForAnother) {
  const RunDocument whole = read_run(frozen_result);
  RunDocument later = whole;
  later.timing.started_at = "9999";
  RunDocument fewer_cells = later;
  fewer_cells.cells.pop_back();
  EXPECT_EQ(compare({whole}, {whole, fewer_cells}, {}).verdict, Gate::inconclusive);

  RunDocument shorter = later;
  shorter.settings.steps.pop_back();
  for (CellResult& cell : shorter.cells) cell.safe.pop_back();
  EXPECT_EQ(compare({whole, shorter}, {shorter}, {}).verdict, Gate::inconclusive);
  EXPECT_EQ(compare({whole, shorter}, {whole, shorter}, {}).verdict, Gate::pass);

  later.cells.back().outcome = Outcome::fault;
  EXPECT_EQ(compare({fewer_cells}, {whole}, {}).without_baseline.size(), 1);
  EXPECT_EQ(compare({fewer_cells}, {later}, {}).verdict, Gate::regression);
}

RunDocument fallen(RunDocument run) {
  for (SafeBatch& safe : run.cells[0].safe) safe.batch /= 4;
  return run;
}

TEST(Compare, SeesAFallInAnyRunSinceTheLastOfTheBaselinesSettings) {
  const RunDocument baseline = read_run(frozen_result);
  RunDocument longer = baseline;
  longer.timing.started_at = "9999";
  longer.settings.steps.push_back(1000);
  for (CellResult& cell : longer.cells)
    cell.safe.emplace_back(SafeBatch(cell.safe.back())).steps = 1000;
  EXPECT_EQ(compare({baseline}, {baseline, longer}, {}).verdict, Gate::pass);
  EXPECT_EQ(compare({baseline}, {baseline, fallen(longer)}, {}).verdict, Gate::regression);
  longer.settings.headroom_percent = 9;
  EXPECT_EQ(compare({baseline}, {baseline, fallen(longer)}, {}).verdict, Gate::inconclusive);

  RunDocument recovered = baseline;
  recovered.timing.started_at = "99999";
  EXPECT_EQ(compare({baseline}, {fallen(baseline), fallen(longer), recovered}, {}).verdict,
            Gate::pass);
}

TEST(Compare, ChecksBothOfTwoRunsThatStartedInOneSecond) {
  const RunDocument good = read_run(frozen_result);
  const RunDocument bad = fallen(good);
  for (const auto& both : {std::vector{good, bad}, std::vector{bad, good}}) {
    EXPECT_EQ(compare({good}, both, {}).verdict, Gate::regression);
    EXPECT_EQ(compare(both, {bad}, {}).verdict, Gate::regression);
  }
}

TEST(Compare, NeedsEveryShardOfItsBaseline) {
  const ScratchFolder folder;
  shell("mkdir " + folder / "shards");
  const std::string command = "compare " + folder / "shards " + folder / "whole.json";
  oombench(gate_sweep + "--shard 0/2 --out " + folder / "shards/0.json");
  oombench(gate_sweep + "--shard 1/2 --out " + folder / "1.json");
  oombench(gate_sweep + "--out " + folder / "whole.json");
  EXPECT_EQ(oombench(command).status, 3);
  shell("mv " + folder / "1.json " + folder / "shards");
  EXPECT_EQ(oombench(command).status, 0);
}

TEST(Compare, HasAPeakForEveryLengthAndRecoversThoseOfTheFirstRelease) {
  const ScratchFolder folder;
  oombench("run -d sim:t4 -w vgg16 --capacity 4GiB --steps 10,100 --out " + folder / "r.json");
  RunDocument now = read_run(folder / "r.json");
  Bytes& peak = now.cells[0].safe[1].peak_allocated_bytes;
  EXPECT_EQ(peak, now.cells[0].safe[0].peak_allocated_bytes);
  RunDocument old = now;
  old.cells[0].safe[1].peak_allocated_bytes = 0;
  EXPECT_EQ(compare({old}, {now}, {}).verdict, Gate::pass);
  peak += peak / 100 * 9;
  EXPECT_EQ(compare({old}, {now}, {}).verdict, Gate::regression);
}

TEST(Compare, IgnoresTheAddressOrderThatAProbeFound) {
  RunDocument baseline = read_run(frozen_result);
  baseline.source = Source::measured;
  RunDocument now = baseline;
  now.card.addresses = "reusing";
  EXPECT_EQ(compare({baseline}, {now}, {}).verdict, Gate::pass);
}

TEST(Compare, ReadsTheFrozenResultOfEachSchemaVersion) {
  EXPECT_EQ(schema_errors(content_of(frozen_result)), "");
  const Finished finished = oombench("compare --json " + frozen_result + " " + frozen_result);
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(schema_errors(finished.out), "");
  EXPECT_EQ(findings_in(oombench("merge --json " + frozen_result).out),
            findings_in(content_of(frozen_result)));
}

TEST(Compare, GivesCommandsThatReproduceARealRegression) {
  const ScratchFolder before;
  const ScratchFolder after;
  const std::string sweep = "run -d sim:t4 -w resnet18 --steps 5 --capacity ";
  oombench(sweep + "1GiB --out " + before / "t4.json");
  EXPECT_EQ(oombench("compare " + before / "" + " " + after / "").status, 3);
  EXPECT_EQ(oombench("compare " + after / "" + " " + before / "").status, 3);
  oombench(sweep + "900MiB --out " + after / "t4.json");
  const Finished finished = oombench("compare --json " + before / "" + " " + after / "");
  EXPECT_EQ(finished.status, 1);
  const Document findings = finished.json()["cards"][0]["checks"][1]["findings"];
  EXPECT_EQ(findings.size(), 2);
  for (const auto& finding : findings) EXPECT_EQ(shell(finding["reproduce"]).status, 1) << finding;
}

TEST(Accept, FailsTheCardThatFallsShortOfItsSiblings) {
  std::vector<Examination> cards(4, {{.checks = {{"selftest"}}}, read_run(frozen_result)});
  cards[1].sweep->card.usable_bytes -= kGiB;
  cards[2].sweep->card.usable_bytes += kGiB;
  std::vector<Gate> verdicts;
  for (const ComparedCard& card : judge(cards, {}, 4, {}).cards) verdicts.push_back(card.verdict);
  EXPECT_EQ(verdicts,
            (std::vector{Gate::pass, Gate::regression, Gate::pass, Gate::pass, Gate::regression}))
      << "the last is the host";
  cards[3].sweep->card.model = "Another";
  EXPECT_EQ(judge(cards, {}, 4, {}).cards[3].verdict, Gate::inconclusive);
}

TEST(Merge, OfAllShardsEqualsOneRunAndNamesWhatIsAmiss) {
  const ScratchFolder folder;
  const std::string merge = "merge --json " + folder / "";
  oombench(gate_sweep + "--shard 1/4 --out " + folder / "a.json");
  EXPECT_EQ(oombench(merge).status, 3);
  EXPECT_THAT(oombench(merge).err, HasSubstr("0/4 (or 4/4), 2/4, 3/4"));
  oombench(gate_sweep + "--shard 4/4 --out " + folder / "b.json");
  shell("SLURM_ARRAY_TASK_ID=12 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_COUNT=4 oombench " +
        gate_sweep + "--out " + folder / "c.json");
  shell("JOB_COMPLETION_INDEX=3 JOB_COMPLETIONS=4 oombench " + gate_sweep + "--out " +
        folder / "d.json");
  EXPECT_EQ(findings_in(oombench(merge).out), findings_in(oombench(gate_sweep + "--json").out));

  oombench(gate_sweep + "--precision fp32 -p optimizer=adam --shard 1/4 --out " +
           folder / "e.json");
  EXPECT_EQ(oombench(merge).status, 2);
  EXPECT_THAT(oombench(merge).err, HasSubstr("e.json' conflict"));
}

TEST(Merge, RefusesAShardThatLostAnyCell) {
  const ScratchFolder folder;
  oombench(gate_sweep + "--shard 1/2 --out " + folder / "b.json");
  const Document whole = oombench(gate_sweep + "--shard 0/2 --json").json();
  for (const int lost : {0, 1}) {
    Document shard = whole;
    shard["cells"].erase(lost);
    folder.write("a.json", shard.dump());
    const Finished merged = oombench("merge " + folder / "");
    EXPECT_EQ(merged.status, 2);
    EXPECT_THAT(merged.err, HasSubstr("shard 0/2 lacks some of its cells"));
  }
}

TEST(Resume, RefusesAProfileThatHasChanged) {
  const ScratchFolder folder;
  const Document profile = Document::parse(content_of(source_folder() / "results/cards/t4.json"));
  const std::string run = "run -w vgg16 --steps 5 --capacity 4GiB --resume --out " +
                          folder / "r.json" +
                          " -d sim:" + folder.write("card.json", profile.dump());
  ASSERT_EQ(oombench(run).status, 0);
  for (const Document& change :
       {Document{{"compute_capability", "9.0"}}, Document{{"multiprocessors", 7}}}) {
    Document changed = profile;
    changed.update(change);
    folder.write("card.json", changed.dump());
    EXPECT_THAT(oombench(run).err, HasSubstr("have other settings")) << change;
  }
}

TEST(Resume, RedoesTheCellsWhoseModelHasChangedAndKeepsTheOthers) {
  const std::string sweep =
      "run -d sim:t4 --capacity 4GiB -w vgg16 -w resnet18 -w resnet50 --steps 5 --json ";
  const Document old =
      Document::parse(content_of(source_folder() / "tests/data/results/checkpoint-1.json"));
  const auto resumed_from = [&](const Document& checkpoint) {
    const ScratchFolder folder;
    folder.write("r.json.checkpoint", checkpoint.dump());
    return oombench(sweep + "--resume --out " + folder / "r.json");
  };
  const std::string fresh = oombench(sweep).out;
  EXPECT_EQ(findings_in(resumed_from(old).out), findings_in(fresh));

  // The same file, had the simulator not changed since.
  Document older = old;
  older["environment"]["oombench"] = Document::parse(fresh)["environment"]["oombench"];
  EXPECT_THAT(resumed_from(older).err, HasSubstr("Resuming after 2 of 3"));
  older["plan"] = "another";
  older["cells"][0]["parameters"].erase("val_steps");
  older["cells"][1].update({{"definition", "another"}, {"max_batch", 9999}});
  const Finished finished = resumed_from(older);
  EXPECT_THAT(finished.err, HasSubstr("Resuming after 1 of 3"));
  EXPECT_EQ(Document::parse(finished.out)["cells"][1], Document::parse(fresh)["cells"][1]);
}

TEST(Resume, AfterAnySignalGivesTheResultOfAnUnbrokenRun) {
  const std::string sweep =
      "oombench run -d sim:t4 --capacity 2GiB -w vgg16 -w mask-rcnn --steps 30 --seeds 3 --jobs 1 ";
  const Document unbroken = findings_in(shell(sweep + "--json").out);
  for (const std::string signal : {"INT", "TERM", "KILL"}) {
    const ScratchFolder folder;
    const std::string run = sweep + "--out " + folder.write("r.json", "an older result");
    // The signal follows the first cell's line. If the second cell beats it, the result is whole.
    shell(
        fmt::format("cd {} && mkfifo log && ({} 2>log & pid=$!; (grep -q 1/2 && kill -{} $pid; "
                    "cat) <log; wait $pid)",
                    folder / "", run, signal));
    if (content_of(folder / "r.json") == "an older result") {
      EXPECT_EQ(shell(run + " --resume --headroom 9%").status, 2);
    }
    const Finished resumed = shell(run + " --resume");
    EXPECT_THAT(resumed.err, HasSubstr("Resuming after"));
    EXPECT_EQ(findings_in(content_of(folder / "r.json")), unbroken) << signal;
    EXPECT_FALSE(std::filesystem::exists(folder / "r.json.checkpoint"));
  }
}

TEST(TimeLimit, LeavesAResultThatSaysWhatIsMissing) {
  const ScratchFolder folder;
  const std::string run = gate_sweep + "--json --out " + folder / "r.json";
  const Finished stopped = oombench(run + " --time-limit 0.000001s");
  EXPECT_EQ(stopped.status, 3);
  EXPECT_EQ(stopped.json()["missing"].size(), 3);
  EXPECT_EQ(schema_errors(stopped.out), "");
  EXPECT_EQ(findings_in(oombench(run + " --resume").out),
            findings_in(oombench(gate_sweep + "--json").out));
}

}  // namespace
}  // namespace oombench::test
