#include "harness/cli/progress_display.hpp"

#include <gmock/gmock.h>

namespace oombench::cli {
namespace {

TEST(ProgressStatus, EstimatesTheTimeLeftOnlyOnceSomeWorkIsDone) {
  EXPECT_EQ(progress_status(0.0001, 10), "  0% done");
  EXPECT_EQ(progress_status(0.25, 120), " 25% done, about 6 min left");
}

}  // namespace
}  // namespace oombench::cli
