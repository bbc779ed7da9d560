// The simulator against PyTorch's CUDA build, as tests/data/recorded/cuda_pytorch.json has it.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using Json = nlohmann::json;

class RecordedPyTorch : public ::testing::Test {
 protected:
  static Json rows(const char* section) { return recorded("cuda_pytorch.json").at(section); }

  /// A trial with the row's settings. `more` adds to them.
  Json trial(const Json& row, std::int64_t batch, const std::string& more = "") const {
    const auto text = [&](const char* key) { return row.at(key).get<std::string>(); };
    return shell(fmt::format(
                     "XDG_CACHE_HOME={} oombench trial --json --no-remedies -w {} -d sim:{} "
                     "--precision {} -p layout={} -p optimizer={} -p conv_search={} "
                     "--allocator pytorch{} --capacity {} --batch {} --steps {} --workspace {} {}",
                     plans_ / "", text("model"), text("card"), text("precision"), text("layout"),
                     row.value("optimizer", "sgd"),
                     row.value("benchmark", false) ? "benchmark" : "heuristic",
                     row.contains("conf") ? "," + text("conf") : "",
                     row.value("capacity_bytes", std::int64_t{1} << 40), batch,
                     row.at("steps").get<int>(), text("workspace"), more))
        .json();
  }

  static void expect_within(double share, const char* figure, const Json& ours, const Json& row) {
    const double theirs = row.at(figure);
    EXPECT_NEAR(ours.at(figure).get<double>(), theirs, share * theirs) << figure << " of " << row;
  }

 private:
  ScratchFolder plans_;
};

TEST_F(RecordedPyTorch, ClassifiersHaveItsPeaks) {
  ASSERT_EQ(rows("peaks").size(), 66);
  for (const Json& row : rows("peaks")) {
    const Json ours = trial(row, row.at("batch"));
    expect_within(0.001, "peak_requested_bytes", ours, row);
    expect_within(0.02, "peak_reserved_bytes", ours, row);
  }
}

TEST_F(RecordedPyTorch, DetectorsHaveItsPeaks) {
  ASSERT_EQ(rows("detectors").size(), 8);
  for (const Json& row : rows("detectors")) {
    const std::string regions = row.at("model") == "mask-rcnn" ? " -p mask_regions=9" : "";
    const Json ours =
        trial(row, row.at("batch"), "-p height=480 -p width=640 -p instances=7" + regions);
    expect_within(0.01, "peak_requested_bytes", ours, row);
    expect_within(row.at("workspace") == "cudnn" ? 0.02 : 0.04, "peak_reserved_bytes", ours, row);
  }
}

TEST_F(RecordedPyTorch, NewerWorkloadsHaveItsPeaks) {
  ASSERT_EQ(rows("newer_workloads").size(), 15);
  for (const Json& row : rows("newer_workloads")) {
    std::string parameters;
    for (const auto& [key, value] : row.at("parameters").items())
      parameters += fmt::format(" -p {}={}", key, value.dump());
    const Json ours = trial(row, row.at("batch"), parameters);
    expect_within(row.at("model") == "yolov8" ? 0.02 : 0.001, "peak_requested_bytes", ours, row);
    expect_within(0.05, "peak_reserved_bytes", ours, row);
  }
}

TEST_F(RecordedPyTorch, TheSameBatchesDieNearTheLimit) {
  ASSERT_EQ(rows("longer_runs").size(), 58);
  for (const Json& row : rows("longer_runs"))
    EXPECT_EQ(trial(row, row.at("batch")).at("outcome") == "ok", row.at("fits").get<bool>()) << row;
}

// PyTorch 2.11 died so on the virtual card, at a batch that the estimated workspace calls safe.
TEST_F(RecordedPyTorch, ItsLateFailureOnAnL40sIsReproduced) {
  const Json row = {
      {"model", "vgg16"},     {"card", "l40s"}, {"precision", "fp32"},          {"layout", "nchw"},
      {"workspace", "cudnn"}, {"steps", 30},    {"capacity_bytes", 46589657743}};
  const Json failure = trial(row, 447, "--headroom 4%").at("failure");
  EXPECT_EQ(failure.at("step"), 4);
  EXPECT_EQ(failure.at("request_bytes"), std::int64_t{447} * 64 * 224 * 224 * 4);
}

}  // namespace
}  // namespace oombench::test
