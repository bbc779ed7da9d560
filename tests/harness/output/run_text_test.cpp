#include <gmock/gmock.h>

#include "harness/documents/reading.hpp"
#include "harness/output/terminal/terminal.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(RunText, AMeasuredReportMarksWhatTheCardDidNotRun) {
  RunDocument run = read_run(source_folder() / "tests/data/results/mask-rcnn-t4.json");
  CellResult& cell = run.cells.at(0);
  SafeBatch& longest = cell.safe.back();
  longest.limited_by = Cause::fragmentation;
  longest.limit.value().variation.reset();
  EXPECT_THAT(output::details_text(run), Not(HasSubstr("That column is SIMULATED")));

  run.source = cell.source = Source::measured;
  EXPECT_THAT(output::details_text(run), HasSubstr("That column is SIMULATED"));
  EXPECT_THAT(output::details_text(run), Not(HasSubstr("(simulated)")));

  longest.limit.value().variation = Variation{.addresses = "ascending"};
  EXPECT_THAT(output::details_text(run), HasSubstr("with ascending addresses (simulated)"));
}

}  // namespace
}  // namespace oombench::test
