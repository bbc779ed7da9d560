#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Publish : public testing::Test {
 protected:
  using Document = nlohmann::json;

  /// A real result of one cell, for runs of 10 and 100 steps.
  static Document simulated() {
    return Document::parse(content_of(source_folder() / "tests/data/results/mask-rcnn-t4.json"));
  }

  /// The same, as if a card had found `batch` safe for both lengths on that day of January.
  static Document measured(const std::string& uuid, int day, int batch) {
    Document run = simulated();
    run["source"] = cell_of(run)["source"] = "measured";
    run["environment"].update(
        {{"uuid", uuid}, {"ecc", "on"}, {"mig", "off"}, {"display", "off"}, {"driver", "550.54"}});
    run["timing"]["started_at"] = fmt::format("2026-01-{:02}T02:00:00Z", day);
    for (Document& safe : cell_of(run)["safe"]) safe["batch"] = batch;
    cell_of(run)["max_batch"] = 100;
    return run;
  }

  static Document& cell_of(Document& run) { return run["cells"][0]; }

  static Document timed_out(Document run) {
    cell_of(run).update({{"outcome", "timeout"},
                         {"source", "simulated"},
                         {"safe", Document::array()},
                         {"max_batch", nullptr}});
    return run;
  }

  static Document checked(Document run, bool passed) {
    cell_of(run)["verified"] = {{"passed", passed},
                                {"torch", "2.8.0"},
                                {"torchvision", "0.23.0"},
                                {"card", "T4"},
                                {"batch", cell_of(run)["safe"][1]["batch"]},
                                {"steps", 100},
                                {"max_batch", nullptr},
                                {"timing", {{"step_seconds", nullptr}}}};
    return run;
  }

  Finished publish_texts(const std::vector<std::string>& texts) {
    std::string files;
    for (std::size_t i = 0; i < texts.size(); ++i)
      files += " " + scratch_.write(fmt::format("run{}.json", i), texts[i]);
    return oombench("publish" + files + " --out " + site_);
  }

  Finished publish(const std::vector<Document>& runs) {
    std::vector<std::string> texts;
    for (const Document& run : runs) texts.push_back(run.dump(2));
    return publish_texts(texts);
  }

  /// The published records for runs of 100 steps.
  Document rows_of(const std::vector<Document>& runs) {
    const Finished finished = publish(runs);
    EXPECT_EQ(finished.status, 0) << finished.err;
    const Document tables = Document::parse(file("tables.json"));
    Document rows = Document::array();
    for (const Document& row : tables["rows"]) {
      if (row["steps"] == 100) rows.push_back(row);
    }
    return rows;
  }

  Document only_row_of(const std::vector<Document>& runs) {
    const Document rows = rows_of(runs);
    EXPECT_EQ(rows.size(), 1);
    return rows.at(0);
  }

  std::string file(const std::string& name) const { return content_of(site_ + "/" + name); }

  std::map<std::string, std::string> site() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(site_)) {
      if (entry.is_regular_file())
        files[entry.path().lexically_relative(site_)] = content_of(entry.path());
    }
    return files;
  }

  std::vector<std::string> file_names() const {
    std::vector<std::string> names;
    for (const auto& entry : site()) names.push_back(entry.first);
    return names;
  }

  ScratchFolder scratch_;
  std::string site_ = scratch_ / "site";
};

TEST_F(Publish, EveryTableCarriesItsConditions) {
  const Document row = only_row_of({measured("GPU-a", 7, 9)});
  EXPECT_THAT(file_names(), ElementsAre("cards/measured-t4-ecc.html", "index.html", "tables.csv",
                                        "tables.json", "tables.md"));
  EXPECT_EQ(row["safe_batch"], 9);
  EXPECT_EQ(row["headroom_percent"], 5);
  for (const auto& [name, content] : site()) {
    for (const char* text : {"2026-01-07", "short side 800", "sgd", "eadroom", "measured"})
      EXPECT_THAT(content, HasSubstr(text)) << name;
  }
}

TEST_F(Publish, SimulatedAndMeasuredStayApart) {
  Document unconfirmed = measured("GPU-b", 1, 2);
  cell_of(unconfirmed)["source"] = "simulated";
  const Document rows = rows_of({simulated(), measured("GPU-a", 1, 99), unconfirmed});
  ASSERT_EQ(rows.size(), 3);
  for (const Document& row : rows) EXPECT_EQ(row["source"] == "measured", row["safe_batch"] == 99);
  EXPECT_THAT(file("cards/simulated-t4.html"), Not(HasSubstr("badge measured")));
  for (const std::string title : {"Survival", "Pool at the failure", "What cured that failure"}) {
    EXPECT_THAT(file("cards/measured-t4-ecc.html"),
                HasSubstr(title + R"( <span class="badge simulated">)"));
  }
}

TEST_F(Publish, TheLatestNightOfTheWeakestCardCounts) {
  const Document row = only_row_of({measured("GPU-a", 2, 6), measured("GPU-a", 1, 3),
                                    measured("GPU-b", 3, 10), measured("GPU-c", 3, 10)});
  EXPECT_EQ(row["safe_batch"], 6);
  EXPECT_EQ(row["date"], "2026-01-02");
  EXPECT_EQ(row["cards"], 3);
  EXPECT_EQ(row["outlier"], true);
  EXPECT_THAT(file("cards/measured-t4-ecc.html"), HasSubstr("<figcaption>History"));
}

TEST_F(Publish, CardsWithoutAUuidDoNotReplaceEachOther) {
  EXPECT_EQ(only_row_of({measured("", 1, 4), measured("", 2, 9)})["safe_batch"], 4);
}

TEST_F(Publish, AShorterRunOnAWeakerCardHoldsLongerFiguresDown) {
  Document brief = measured("GPU-a", 1, 4);
  cell_of(brief)["safe"].erase(1);
  const Document row = only_row_of({brief, measured("GPU-b", 1, 9)});
  EXPECT_EQ(row["safe_batch"], 4);
  EXPECT_EQ(row["risk_bound"], nullptr);
  EXPECT_THAT(row["notes"].get<std::string>(), HasSubstr("ran only 10 steps"));
}

TEST_F(Publish, ACardThatRecoveredShowsItsLatestFigure) {
  Document regressed = simulated();
  regressed["timing"]["started_at"] = "2020-01-01T00:00:00Z";
  regressed["card"]["usable_bytes"] = 1 << 30;
  for (Document& safe : cell_of(regressed)["safe"]) safe["batch"] = 1;
  EXPECT_EQ(only_row_of({regressed, simulated()})["safe_batch"],
            simulated()["cells"][0]["safe"][1]["batch"]);
}

TEST_F(Publish, ALaterShorterRunKeepsLongerFiguresAndHoldsThemDown) {
  for (const int batch : {12, 4}) {
    Document brief = measured("GPU-a", 2, batch);
    brief["settings"]["steps"] = {10};
    cell_of(brief)["safe"].erase(1);
    const Document row = only_row_of({measured("GPU-a", 1, 9), brief});
    EXPECT_EQ(row["safe_batch"], std::min(batch, 9));
    EXPECT_THAT(row["notes"].get<std::string>(), HasSubstr("The latest run was shorter"));
  }
}

TEST_F(Publish, TwoFilesOfOneNameGetTwoNames) {
  const auto of_file = [&](const char* path, const char* definition, const char* precision) {
    Document run = simulated();
    cell_of(run).update({{"workload", path}, {"definition", definition}, {"precision", precision}});
    return run;
  };
  const Document first = of_file("a/model.cfg", "aaaaaaaa0", "fp32");
  for (const Document& other :
       {of_file("b/model.cfg", "bbbbbbbb0", "amp"), of_file("a/model.cfg", "bbbbbbbb0", "fp32")}) {
    const Document rows = rows_of({first, other});
    EXPECT_EQ(rows.at(0)["workload"], "model.cfg@aaaaaaaa");
    EXPECT_THAT(file("tables.md"), HasSubstr("| model.cfg@bbbbbbbb |"));
  }
  EXPECT_EQ(only_row_of({first, of_file("b/model.cfg", "aaaaaaaa0", "fp32")})["workload"],
            "model.cfg");
}

TEST_F(Publish, OneScriptWithOtherArgumentsGetsAnotherRow) {
  const auto of_model = [&](const std::string& model) {
    Document run = simulated();
    cell_of(run).update({{"workload", "python train.py {batch} " + model},
                         {"label", "train.py"},
                         {"command", {"python", "train.py", "{batch}", model}}});
    return run;
  };
  const Document rows = rows_of({of_model("small"), of_model("large"), of_model("small")});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NE(rows[0]["workload"], rows[1]["workload"]);
  EXPECT_EQ(only_row_of({of_model("small"), of_model("small")})["workload"], "train.py");
}

TEST_F(Publish, AParameterThatALaterReleaseAddsSplitsNoRow) {
  Document later = measured("GPU-a", 2, 9);
  cell_of(later)["parameters"]["added_later"] = 0;
  EXPECT_EQ(only_row_of({measured("GPU-a", 1, 5), later})["safe_batch"], 9);
}

TEST_F(Publish, ASafeBatchAboveTheMaxBatchIsLeftOut) {
  EXPECT_THAT(publish({measured("GPU-a", 1, 101)}).err, HasSubstr("above its max batch"));
  EXPECT_FALSE(std::filesystem::exists(site_));
}

TEST_F(Publish, UnlikeCardsAndCellsAreNotPooled) {
  const std::map<std::string, Document> changes = {
      {"/card/model", "T40"},          {"/environment/ecc", "off"},
      {"/environment/mig", "on"},      {"/environment/display", "on"},
      {"/cells/0/leak_bytes", 4},      {"/cells/0/co_tenant_bytes", 4},
      {"/cells/0/workspace", "none"},  {"/cells/0/parameters/min_side", 600},
      {"/cells/0/precision", "amp"},   {"/settings/headroom_percent", 0},
      {"/cells/0/allocator", "direct"}};
  for (const auto& [where, value] : changes) {
    Document other = measured("GPU-a", 2, 9);
    other[Document::json_pointer(where)] = value;
    EXPECT_EQ(rows_of({measured("GPU-a", 1, 5), other}).size(), 2) << where;
  }
}

TEST_F(Publish, AnUnsettledNightOffersNothingAndRaisesNothing) {
  std::vector<Document> runs = {measured("GPU-a", 1, 5), timed_out(measured("GPU-a", 2, 5))};
  const Document row = only_row_of(runs);
  EXPECT_EQ(row["status"], "unsettled");
  EXPECT_EQ(row["source"], "measured");
  EXPECT_EQ(row["safe_batch"], nullptr);
  runs.push_back(measured("GPU-b", 2, 9));
  EXPECT_EQ(only_row_of(runs)["safe_batch"], 5);
}

TEST_F(Publish, ARefutedBatchIsNotOfferedUntilItIsLoweredOrPasses) {
  const Document refuted = checked(measured("GPU-a", 1, 9), false);
  const Document row = only_row_of({refuted, measured("GPU-b", 1, 8)});
  EXPECT_EQ(row["status"], "refuted");
  EXPECT_EQ(row["safe_batch"], nullptr);
  for (const char* page : {"index.html", "cards/measured-t4-ecc.html"})
    EXPECT_THAT(file(page), Not(HasSubstr(R"(class="batch)")));
  EXPECT_EQ(only_row_of({refuted, measured("GPU-a", 2, 9)})["status"], "refuted");
  EXPECT_EQ(only_row_of({refuted, measured("GPU-a", 2, 8)})["safe_batch"], 8);
  EXPECT_EQ(only_row_of({refuted, checked(measured("GPU-a", 2, 9), true)})["safe_batch"], 9);
}

TEST_F(Publish, EveryRowSaysWhetherPyTorchCheckedIt) {
  const Document run = measured("GPU-a", 1, 9);
  EXPECT_EQ(only_row_of({run})["pytorch_check"], "not-checked");
  EXPECT_THAT(file("tables.md"), HasSubstr("| not checked |"));
  EXPECT_EQ(only_row_of({checked(run, false)})["pytorch_check"], "failed");

  const Document row = only_row_of({checked(run, true)});
  EXPECT_EQ(row["pytorch_check"], "passed");
  EXPECT_EQ(row["pytorch_version"], "2.8.0");
  for (const char* name : {"tables.md", "index.html", "cards/measured-t4-ecc.html"})
    EXPECT_THAT(file(name), HasSubstr("passed 100 steps in 2.8.0 on a real card")) << name;
  // The check was of an earlier night's batch.
  EXPECT_EQ(only_row_of({checked(run, true), measured("GPU-a", 2, 10)})["pytorch_check"],
            "not-checked");
}

TEST_F(Publish, TheOverviewHasTheLongestRunThatEveryCardMade) {
  Document longer = measured("GPU-a", 1, 9);
  cell_of(longer)["safe"][1]["batch"] = 8;
  Document shorter = measured("GPU-b", 1, 7);
  shorter["card"]["model"] = "T5";
  shorter["settings"]["steps"].erase(1);
  cell_of(shorter)["safe"].erase(1);
  ASSERT_EQ(publish({longer, shorter, simulated()}).status, 0);
  EXPECT_THAT(
      file("tables.md"),
      testing::AllOf(HasSubstr("## All measured cards, fp32\n\nThe safe batch for 10 steps."),
                     HasSubstr("| pytorch | 9 | 7 |\n"), Not(HasSubstr("All simulated"))));
}

TEST_F(Publish, CappedRunsAndTestDoublesAreLeftOut) {
  Document capped = measured("GPU-a", 2, 1);
  capped["card"]["capped"] = true;
  Document pretended = simulated();
  pretended["card"]["test_double"] = true;
  const Finished finished = publish({capped, pretended});
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("run0.json': its memory was capped"));
  EXPECT_THAT(finished.err, HasSubstr("run1.json': it comes from a test double"));
  EXPECT_FALSE(std::filesystem::exists(site_));
  EXPECT_EQ(only_row_of({capped, pretended, measured("GPU-a", 1, 9)})["safe_batch"], 9);
}

TEST_F(Publish, ABadFileLeavesTheSiteUntouched) {
  ASSERT_EQ(publish({simulated()}).status, 0);
  const auto before = site();
  const std::string text = simulated().dump(2);
  Document newer = simulated();
  newer["schema_version"] = 1000;
  const std::map<std::string, std::string> bad = {
      {"cut short", text.substr(0, text.find("timeline"))},
      {"not an oombench result", R"({"context": {}})"},
      {"use a newer one", newer.dump()}};
  for (const auto& [message, content] : bad) {
    const Finished finished = publish_texts({measured("GPU-a", 1, 9).dump(), content});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("run1.json"), HasSubstr(message)));
    EXPECT_TRUE(site() == before);
  }
}

TEST_F(Publish, APipeIsAsGoodAsAFile) {
  ASSERT_EQ(publish({simulated()}).status, 0);
  const auto before = site();
  const std::string command = "cat " + scratch_ / "run0.json" + " | oombench publish /dev/stdin";
  ASSERT_EQ(shell(command + " --out " + site_).status, 0);
  EXPECT_TRUE(site() == before);
}

TEST_F(Publish, OddNamesStayText) {
  Document run = simulated();
  run["card"]["model"] = "=../../<img src=x>\"a\"|'b'\n";
  for (const char* field : {"workload", "allocator", "precision", "input", "definition"})
    cell_of(run)[field] = "=<img src=x>\"a\"|b";
  EXPECT_EQ(only_row_of({run})["card"], run["card"]["model"]);
  EXPECT_THAT(file_names(), testing::Contains("cards/simulated-img-src-x-a-b.html"));
  for (const char* name : {"index.html", "cards/simulated-img-src-x-a-b.html", "tables.md"})
    EXPECT_THAT(file(name), testing::AllOf(Not(HasSubstr("<img")), HasSubstr("=&lt;img")));
  EXPECT_THAT(file("index.html"), HasSubstr("data-allocator=\"=&lt;img src=x>&quot;a&quot;|b\""));
  EXPECT_THAT(file("tables.md"), HasSubstr(R"("a"\|b |)"));
  EXPECT_THAT(file("tables.csv"), HasSubstr(R"(,"'=<img src=x>""a""|b",)"));
  EXPECT_THAT(file("tables.csv"), Not(HasSubstr(R"(,"=)")));
}

TEST_F(Publish, NamesThatLookAlikeGetTheirOwnPages) {
  Document other = simulated();
  other["card"]["model"] = "t4?";
  EXPECT_EQ(rows_of({simulated(), other}).size(), 2);
  EXPECT_THAT(file_names(),
              testing::IsSupersetOf({"cards/simulated-t4.html", "cards/simulated-t4-2.html"}));
}

TEST_F(Publish, NoHostOrUserIsNamed) {
  Document run = measured("GPU-secret", 1, 9);
  run["environment"].update({{"host", "secret"}, {"device", "cuda:GPU-secret"}});
  run["card"]["name"] = "secret";
  Document& cell = cell_of(run);
  cell["workload"] = cell["input"] = "/home/secret/net.onnx";
  cell["notes"] = {"See /home/secret/net.onnx."};
  cell["parameters"]["sizes"] = "/home/secret/sizes.txt";
  Document& limit = cell["safe"][1]["limit"];
  cell["message"] = limit["message"] = "secret";
  limit["failure"]["request_bytes"] = 0;
  limit["failure"]["reproduce"] =
      R"(oombench trial -w '/home/secret o'\''secret/net.onnx' -d sim:/secret/card.json )"
      "-d cuda:GPU-secret -p sizes=/home/secret/sizes.txt";
  EXPECT_EQ(only_row_of({run})["workload"], "net.onnx");
  for (const auto& [name, content] : site())
    EXPECT_EQ(content.find("secret"), std::string::npos) << name;
  EXPECT_THAT(file("cards/measured-t4-ecc.html"),
              testing::AllOf(HasSubstr("driver 550.54"), HasSubstr("-w net.onnx -d cuda:0 --batch"),
                             HasSubstr("-p sizes=sizes.txt")));
}

TEST_F(Publish, OnlyItsOwnStalePagesAreRemoved) {
  ASSERT_EQ(publish({simulated()}).status, 0);
  std::ofstream(site_ + "/cards/notes.html") << "<!DOCTYPE html>\n";
  ASSERT_EQ(publish({measured("GPU-a", 1, 9)}).status, 0);
  EXPECT_THAT(file_names(), ElementsAre("cards/measured-t4-ecc.html", "cards/notes.html",
                                        "index.html", "tables.csv", "tables.json", "tables.md"));
}

TEST_F(Publish, TheSameRunsGiveTheSameSiteInAnyOrder) {
  ASSERT_EQ(publish({simulated(), measured("GPU-a", 1, 9), measured("GPU-a", 1, 8)}).status, 0);
  const auto before = site();
  ASSERT_EQ(publish({measured("GPU-a", 1, 8), measured("GPU-a", 1, 9), simulated()}).status, 0);
  EXPECT_TRUE(site() == before);
  // This folder holds the site as well as the runs.
  ASSERT_EQ(oombench("publish " + scratch_ / "" + " --out " + site_).status, 0);
  EXPECT_TRUE(site() == before);
}

}  // namespace
}  // namespace oombench::test
