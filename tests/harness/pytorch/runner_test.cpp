#include "harness/pytorch/runner.hpp"

#include <gtest/gtest.h>

namespace oombench::pytorch {
namespace {

TEST(MemoryFraction, OnARealCardItIsTheLesserOfTheUsersAndTheCap) {
  const auto on_real_card = [](const char* allocator, std::optional<Bytes> capacity_bytes,
                               Bytes co_tenant_bytes = 0) {
    return memory_fraction(engine::AllocatorConfig::parse(allocator),
                           {.card = {.total_bytes = 16 * kGiB, .context_bytes = kGiB},
                            .capacity_bytes = capacity_bytes,
                            .co_tenant_bytes = co_tenant_bytes},
                           true);
  };
  EXPECT_EQ(on_real_card("pytorch", {}), 1);
  EXPECT_EQ(on_real_card("pytorch", 4 * kGiB), 0.25);
  EXPECT_EQ(on_real_card("pytorch", {}, 7 * kGiB), 0.5);
  EXPECT_EQ(on_real_card("pytorch,memory_fraction:0.5", {}), 0.5);
  // The user's half is of the 8 GiB that the capped card stands for.
  EXPECT_EQ(on_real_card("pytorch,memory_fraction:0.5", 7 * kGiB), 0.25);
  EXPECT_EQ(on_real_card("pytorch,memory_fraction:0.5", {}, 11 * kGiB), 0.25);
}

TEST(MemoryFraction, TheVirtualCardNeedsNoneForACap) {
  const engine::DeviceSetup card{.card = engine::find_card("t4"), .capacity_bytes = 4 * kGiB};
  EXPECT_EQ(memory_fraction(engine::AllocatorConfig::parse("pytorch"), card, false), 1);
}

}  // namespace
}  // namespace oombench::pytorch
