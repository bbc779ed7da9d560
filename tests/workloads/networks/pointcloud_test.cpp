#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/app/sweep/cells.hpp"
#include "harness/engine/trial/trial.hpp"
#include "tests/support/jobs.hpp"
#include "workloads/core/inputs/kitti.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::test {
namespace {

using namespace engine;

std::int64_t trained_elements(const std::string& workload) {
  const TrialSpec spec = spec_for(workload, 1);
  std::int64_t count = 0;
  for (const TensorInfo& tensor : spec.job->graph.tensors) {
    if (tensor.role == Role::weight) count += element_count(tensor.shape).constant().value();
  }
  return count;
}

/// Of 1x1 convolutions without bias, each followed by batch norm. The first width is the input's.
std::int64_t mlp_elements(const std::vector<std::vector<std::int64_t>>& mlps) {
  std::int64_t count = 0;
  for (const auto& widths : mlps) {
    for (std::size_t i = 1; i < widths.size(); ++i) count += (widths[i - 1] + 2) * widths[i];
  }
  return count;
}

double peak_with_points(const std::string& workload, std::int64_t points) {
  return static_cast<double>(
      peak_requested(spec_for(workload, 1, {"points=" + std::to_string(points)})));
}

TEST(PointClouds, HaveTheWeightsOfTheirConfigurations) {
  const std::int64_t abstraction = mlp_elements(
      {{6, 32, 32, 64}, {67, 64, 64, 128}, {131, 128, 128, 256}, {259, 256, 256, 512}});
  const std::int64_t propagation =
      mlp_elements({{768, 256, 256}, {384, 256, 256}, {320, 256, 128}, {128, 128, 128, 128, 128}});
  EXPECT_EQ(trained_elements("pointnet2"), abstraction + propagation + 2'580);
  EXPECT_EQ(trained_elements("dgcnn"),
            mlp_elements({{18, 64, 64}, {128, 64, 64}, {128, 64}, {192, 1024}, {1216, 512, 256}}) +
                3'341);
  EXPECT_EQ(trained_elements("pointpillars"), 4'834'888);
  EXPECT_EQ(trained_elements("second"), 5'325'576);
  EXPECT_EQ(trained_elements("centerpoint"), 8'941'590);
  EXPECT_EQ(trained_elements("minkunet"), 37'875'123);
}

// The second difference of a n^2 + b n + c at steps of h is 2 a h^2.
TEST(PointClouds, OnlyDgcnnGrowsWithTheSquareOfThePoints) {
  constexpr std::int64_t kStep = 32'768;
  const auto bytes_per_pair = [](const std::string& workload) {
    return (peak_with_points(workload, 2 * kStep) - 2 * peak_with_points(workload, 3 * kStep / 2) +
            peak_with_points(workload, kStep)) /
           (2.0 * (kStep / 2.0) * (kStep / 2.0));
  };
  EXPECT_NEAR(bytes_per_pair("dgcnn"), 3.0 * sizeof(float), 0.01);
  EXPECT_NEAR(bytes_per_pair("pointnet2"), 0, 0.01);
}

TEST(PointPillars, VariesUnlessPillarsArePinned) {
  EXPECT_TRUE(compile(*spec_for("pointpillars", 2).job, 2).sizes.varies());
  EXPECT_FALSE(compile(*spec_for("pointpillars", 2, {"pillars=6000"}).job, 2).sizes.varies());
}

TEST(PointPillars, OnlyTrainingStopsAt16000Pillars) {
  const auto peak = [](const std::string& pillars, const std::string& mode) {
    return peak_requested(spec_for("pointpillars", 2, {"pillars=" + pillars, "mode=" + mode}));
  };
  EXPECT_LT(peak("15999", "train"), peak("16000", "train"));
  EXPECT_EQ(peak("16000", "train"), peak("30000", "train"));
  EXPECT_LT(peak("16000", "infer"), peak("30000", "infer"));
}

TEST(Kitti, PillarCountsAreThoseOfEveryCountedFrame) {
  std::vector<std::int64_t> counts;
  for (const auto& row : kitti_pillar_counts().rows) counts.push_back(row.values[0]);
  std::sort(counts.begin(), counts.end());
  ASSERT_EQ(counts.size(), 301);
  EXPECT_EQ(counts.front(), 2'754);
  EXPECT_EQ(counts[150], 5'580);
  EXPECT_EQ(counts.back(), 8'840);
}

TEST(SparseNetworks, NotesQuoteThePeakThatTheyHave) {
  for (const auto& [name, batch] : {std::pair{"centerpoint", 4}, {"minkunet", 2}}) {
    TrialSpec spec = spec_for(name, batch);
    spec.steps = 1000;
    spec.workspace = WorkspaceKind::estimate;
    const double gib = static_cast<double>(simulate(spec).peak_allocated_bytes) / kGiB;
    EXPECT_THAT(make_cell(app::catalogue_request(name)).settings.notes,
                testing::ElementsAre(
                    testing::HasSubstr(fmt::format("batch {} takes {:.1f} GiB", batch, gib)),
                    testing::HasSubstr("-p sizes")));
  }
}

}  // namespace
}  // namespace oombench::test
