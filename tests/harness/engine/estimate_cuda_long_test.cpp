// Safe batches that rest on the estimated workspace, tried with the sizes that real cuDNN gives.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

struct Fragile {
  const char* name;
  const char* cell;
  int dying_batch;  ///< It survives the best guess, and the few draws that go with each order.
};

class EstimatedSafeBatch : public ::testing::TestWithParam<Fragile> {};

TEST_P(EstimatedSafeBatch, SurvivesCudnnsOwnEngines) {
  const std::string cell = GetParam().cell;
  const auto outcome = [&](int batch, int percent) {
    // The seed matters only to pointpillars.
    const std::string trial =
        fmt::format("trial {} --batch {} --steps 30 --seed 510 --headroom {}% --workspace cudnn",
                    cell, batch, percent);
    return oombench(trial + " --no-remedies --json").json()["outcome"];
  };
  EXPECT_EQ(outcome(GetParam().dying_batch, 4), "oom");
  const int safe = oombench("run --steps 30 --no-remedies --shard 0/1 --json " + cell)
                       .json()["cells"][0]["safe"][0]["batch"];
  EXPECT_GT(safe, GetParam().dying_batch * 0.8);
  for (const int percent : {0, 2, 4})
    EXPECT_EQ(outcome(safe, percent), "ok") << safe << ' ' << percent;
}

INSTANTIATE_TEST_SUITE_P(
    Cells, EstimatedSafeBatch,
    ::testing::Values(Fragile{"vgg16", "-w vgg16 -d sim:l40s", 447},
                      Fragile{"unet3d", "-w unet3d -d sim:h200 --precision amp", 56},
                      Fragile{"dgcnn", "-w dgcnn -d sim:rtx-5090 --precision amp", 90},
                      Fragile{"pointnet2", "-w pointnet2 -d sim:rtx-5090 --precision amp", 397},
                      Fragile{"pointpillars", "-w pointpillars -d sim:b200", 191}),
    [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace oombench::test
