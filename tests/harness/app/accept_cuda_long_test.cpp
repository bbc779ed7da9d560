#include <gmock/gmock.h>

#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using ::testing::ContainsRegex;

TEST(Accept, PassesASoundCardAndFailsOneWithLessMemoryOrTooFewCards) {
  const ScratchFolder folder;
  // Only the fourth worker, which is the selftest's, computes.
  const auto accept = [&](const std::string& card, const std::string& options) {
    return under_double(card + " execute=1 in_start=4 starts=" + folder.write("starts", ""),
                        "accept --burn-in 1s " + options);
  };
  const Finished sound =
      accept("total_mib=700",
             "--expect-gpus 1 -w resnet18 --workspace estimate --steps 4 --seeds 1 --sweeps " +
                 folder / "");
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
  EXPECT_THAT(
      sound.out,
      ContainsRegex("^PASS +cuda:0 .*simulated.*compared with nothing.*up to 63 C; 310 W.*\n$"));

  const Finished poorer =
      accept("total_mib=700 context_mib=400", "--expect-gpus 2 --like " + folder / "card-0.json");
  EXPECT_EQ(poorer.status, 1) << poorer.err;
  EXPECT_THAT(
      poorer.out,
      ContainsRegex(
          "^FAIL +cuda:0 .*usable bytes fell by 100.*\nFAIL .*is 1, and not the 2 expected"));
  EXPECT_EQ(oombench("accept").status, 3);
}

TEST(Accept, TheUsersHeadroomReplacesThatOfAModelFile) {
  const ScratchFolder folder;
  const Finished finished = under_double(
      "total_mib=700 execute=1 in_start=4 starts=" + folder.write("starts", ""),
      "accept --burn-in 1s --headroom 10% -p mode=infer --workspace estimate --steps 4 -w " +
          (source_folder() / "tests/data/onnx/resnet18.bare.onnx").string() + " --sweeps " +
          folder / "");
  ASSERT_EQ(finished.status, 0) << finished.out << finished.err;
  EXPECT_THAT(oombench("show " + folder / "card-0.json").out,
              ContainsRegex("with 10% of memory held back"));
}

}  // namespace
}  // namespace oombench::test
