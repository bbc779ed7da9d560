#include "workloads/networks/catalogue.hpp"

#include <gtest/gtest.h>

#include "harness/engine/search/cell.hpp"
#include "harness/engine/trial/trial.hpp"
#include "tests/support/jobs.hpp"

namespace oombench::test {
namespace {

using namespace engine;

/// Follows a program through three steps, checking each instruction against the slots in use.
/// Every operand must have memory when it is used, and nothing is allocated or freed twice.
void follow(const Routine& routine, const Section& section, std::vector<bool>& live) {
  using Kind = Instruction::Kind;
  for (const Instruction& instruction : section) {
    if (instruction.kind != Kind::run) {
      ASSERT_EQ(live[instruction.slot],
                instruction.kind == Kind::free || instruction.kind == Kind::free_raw);
      live[instruction.slot].flip();
      continue;
    }
    const Node& node = routine.runs[instruction.run].node;
    for (const auto& operands : {node.inputs, node.outputs}) {
      for (const TensorId id : operands) {
        ASSERT_TRUE(live[routine.buffers[id].slot]) << routine.layers[node.layer];
      }
    }
  }
}

void expect_well_formed(const Program& program) {
  std::vector<bool> live(program.slot_count);
  for (const Section* section : {&program.load, &program.resize, &program.first_step})
    follow(program, *section, live);
  const std::vector<bool> after_first_step = live;
  follow(program, program.later_step, live);
  EXPECT_EQ(live, after_first_step) << "a later step must leave what it found";
}

TEST(Catalogue, EveryWorkloadRunsInEveryMode) {
  for (const Workload& workload : catalogue()) {
    for (const auto& parameters : variants_of(workload)) {
      for (const Precision precision : {Precision::fp32, Precision::amp}) {
        if (!supports(workload, precision)) continue;
        SCOPED_TRACE(workload.name + " " + join(parameters, " ") + " " + name_of(precision));
        TrialSpec spec = spec_for(workload.name, 2, parameters, name_of(precision));
        spec.workspace = WorkspaceKind::estimate;
        expect_well_formed(compile(*spec.job, 2));
        const TrialResult result = simulate(spec);
        EXPECT_EQ(result.steps_completed, 3);
        spec.batch = 8;
        EXPECT_GT(peak_requested(spec), result.peak_requested_bytes);
      }
    }
  }
}

std::int64_t weight_count(const TrialSpec& spec) {
  std::int64_t count = 0;
  for (const TensorInfo& tensor : spec.job->graph.tensors) {
    if (tensor.role == Role::weight) count += element_count(tensor.shape).constant().value();
  }
  return count;
}

TEST(Catalogue, NetworksHaveTheirRealNumberOfWeights) {
  EXPECT_EQ(weight_count(spec_for("resnet50", 1)), 25'557'032);
  EXPECT_EQ(weight_count(spec_for("convnext-tiny", 1)), 28'589'128);
  EXPECT_EQ(weight_count(spec_for("vit-b-16", 1)), 86'567'656);
  EXPECT_EQ(weight_count(spec_for("yolov8", 1)), 25'902'624);
  EXPECT_NEAR(weight_count(spec_for("v2b", 1)), 1'356'009, 1'356);
  const std::int64_t frozen = (107'197'184 - 106'307'584) / 4;
  EXPECT_EQ(weight_count(spec_for("mask-rcnn", 1, {"classes=81"})), 177'390'292 / 4 - frozen);
}

TEST(MaskRcnn, VariesUnlessEverythingIsPinned) {
  const auto varies = [](const std::vector<std::string>& parameters) {
    return compile(*spec_for("mask-rcnn", 2, parameters).job, 2).sizes.varies();
  };
  EXPECT_TRUE(varies({"height=480", "width=640", "instances=3"}));
  EXPECT_FALSE(varies({"height=480", "width=640", "instances=3", "mask_regions=9"}));
}

}  // namespace
}  // namespace oombench::test
