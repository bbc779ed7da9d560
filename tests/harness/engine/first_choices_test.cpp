#include "harness/engine/trial/first_choices.hpp"

#include <gtest/gtest.h>

#include "harness/engine/trial/placed_program.hpp"
#include "harness/engine/workspace/estimate.hpp"
#include "tests/support/jobs.hpp"

namespace oombench::test {
namespace {

using namespace engine;

TEST(FirstChoices, AreThoseOfTheSourceAtEveryStep) {
  const auto program = program_of(spec_for("mask-rcnn", 2));
  EstimatedWorkspace source(86);
  std::vector<std::int64_t> sizes;
  FirstChoices choices(*program);
  int with_workspace = 0;
  for (std::int64_t step = 0; step < 300; ++step) {
    program->sizes.evaluate(0, step, sizes);
    choices.evaluate(sizes, source);
    for (std::uint32_t index = 0; index < program->runs.size(); ++index) {
      const workloads::Run& run = program->runs[index];
      if (!run.convolution) continue;
      const ConvolutionProblem problem = problem_of(*program, run, sizes);
      const Bytes wanted = problem.is_empty() ? 0 : source.candidates(problem).front();
      ASSERT_EQ(sizes[choices.id_for(index)], wanted) << describe(problem);
      with_workspace += wanted > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(with_workspace, 0);
}

}  // namespace
}  // namespace oombench::test
