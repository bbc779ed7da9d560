#include <map>
#include <set>

#include "harness/engine/allocators/config.hpp"
#include "harness/engine/allocators/free_index.hpp"
#include "harness/engine/device/simulated_device.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/property.hpp"

namespace oombench::test {
namespace {

using namespace engine;

Bytes any_size() { return any_in(1, Bytes{1} << any_in(1, 27)); }

/// What every allocator promises, whatever its policy.
class AllocatorContract : public ::testing::TestWithParam<const char*> {};

TEST_P(AllocatorContract, NeverOverlapsAndKeepsItsBooks) {
  expect_always(40, [&] {
    const Bytes capacity = any_in(8, 400) * kMiB;
    const DeviceSetup setup{find_card("t4"), capacity, static_cast<AddressOrder>(any_in(0, 1))};
    SimulatedDevice device(setup);
    const auto allocator = make_allocator(AllocatorConfig::parse(GetParam()), device, setup);
    const AllocatorStats& stats = allocator->stats();
    std::map<Address, Allocation> live;
    Bytes requested = 0;
    for (int event = 0; event < 300; ++event) {
      if (!live.empty() && any_in(0, 2) == 0) {
        const auto victim = std::next(live.begin(), any_in(0, std::ssize(live) - 1));
        requested -= victim->second.requested_bytes;
        allocator->free(live.extract(victim).mapped());
      } else if (const auto block = allocator->allocate(any_size())) {
        RC_ASSERT(block->address % 256 == 0 && live.emplace(block->address, *block).second);
        requested += block->requested_bytes;
      }
      Address end = std::numeric_limits<Address>::min();
      for (const auto& entry : live) {
        RC_ASSERT(entry.first >= end);
        end = entry.first + entry.second.requested_bytes;
      }
      RC_ASSERT(stats.requested.current() == requested && requested <= stats.allocated.current());
      RC_ASSERT(stats.allocated.current() <= stats.reserved.current());
      RC_ASSERT(stats.reserved.current() <= device.charged_bytes() &&
                device.charged_bytes() <= capacity);
    }
    for (const auto& entry : live) allocator->free(entry.second);
    RC_ASSERT(stats.allocated.current() == 0);
  });
}

// A stretch has a shortcut for memory that is freed at once.
TEST_P(AllocatorContract, ServesAStretchAsItServesSingleRequests) {
  constexpr std::uint32_t kSlots = 12;
  expect_always(40, [&] {
    const DeviceSetup setup{find_card("t4"), any_in(40, 400) * kMiB};
    std::vector<Bytes> sizes;
    std::vector<PoolRequest> requests;
    while (requests.size() < 400) {
      const auto slot = static_cast<std::uint32_t>(any_in(0, kSlots - 1));
      const std::int64_t kind = any_in(0, 2);
      if (kind != 0) requests.push_back({slot, static_cast<std::uint32_t>(sizes.size())});
      if (kind != 1) requests.push_back({slot, PoolRequest::kFree});
      sizes.push_back(any_in(0, 20) == 0 ? 0 : any_in(1, Bytes{1} << any_in(18, 27)));
    }

    const auto outcome_in_stretches_of = [&](std::size_t length) {
      SimulatedDevice device(setup);
      const auto allocator = make_allocator(AllocatorConfig::parse(GetParam()), device, setup);
      std::vector<Allocation> slots(kSlots);
      Fingerprint outcome;
      for (std::size_t at = 0; at < requests.size();) {
        const auto stretch =
            std::span(requests).subspan(at, std::min(length, requests.size() - at));
        const std::size_t served = allocator->serve(stretch, sizes.data(), slots.data());
        at += served;
        if (served < stretch.size()) outcome.push_back(static_cast<std::int64_t>(at++));
      }
      const AllocatorStats& stats = allocator->stats();
      for (const Gauge& gauge : {stats.requested, stats.allocated, stats.reserved})
        outcome.insert(outcome.end(), {gauge.current(), gauge.peak()});
      outcome.insert(outcome.end(), {stats.events, stats.device_mallocs, stats.device_frees,
                                     static_cast<std::int64_t>(stats.address_hash.value())});
      allocator->fingerprint(outcome);
      return outcome;
    };
    RC_ASSERT(outcome_in_stretches_of(requests.size()) == outcome_in_stretches_of(1));
  });
}

TEST_P(AllocatorContract, RecoversItsCacheForALargerRequest) {
  SimulatedDevice device(ideal_card(kGiB));
  const auto allocator =
      make_allocator(AllocatorConfig::parse(GetParam()), device, ideal_card(kGiB));
  const Allocation held = allocator->allocate(300 * kMiB).value();
  EXPECT_FALSE(allocator->allocate(800 * kMiB));
  EXPECT_FALSE(allocator->allocate(kLargestSize));
  allocator->free(held);
  EXPECT_TRUE(allocator->allocate(760 * kMiB));
}

INSTANTIATE_TEST_SUITE_P(
    All, AllocatorContract,
    ::testing::Values("direct", "pytorch", "pytorch,expandable_segments:True",
                      "pytorch,max_split_size_mb:20", "pytorch,roundup_power2_divisions:4",
                      "pytorch,garbage_collection_threshold:0.1,memory_fraction:0.9",
                      "pytorch,expandable_segments:True,max_split_size_mb:32", "bfc",
                      "bfc,allow_growth:true",
                      "bfc,memory_fraction:1,fragmentation_fraction:0.01"));

TEST(AllocatorConfig, SpellsEqualSettingsOneWay) {
  EXPECT_EQ(
      AllocatorConfig::parse("pytorch, per_process_memory_fraction:.90,expandable_segments:true")
          .to_string(),
      "pytorch,expandable_segments:True,memory_fraction:0.9");
}

TEST(BfcAllocator, LeavesTensorFlowsReserveByDefault) {
  const auto reserve = [](const char* card, Bytes usable) {
    return (usable - limit_of({AllocatorKind::bfc}, {find_card(card), usable}).value()) / kMiB;
  };
  EXPECT_EQ(reserve("gtx-1080-ti", 8 * kGiB), 500);
  EXPECT_EQ(reserve("t4", 8 * kGiB), 1050);
  EXPECT_EQ(reserve("rtx-4090", 8 * kGiB), 1536);
  EXPECT_EQ(reserve("h200", 8 * kGiB), 1800);
  EXPECT_EQ(reserve("h200", kGiB), 225);
  EXPECT_EQ(reserve("h200", 100 * kMiB), 0);
}

TEST(PyTorchAllocator, CannotLendASegmentThatASmallBlockPins) {
  SimulatedDevice device(ideal_card(200 * kMiB));
  const auto allocator = make_allocator({}, device, {});
  allocator->free(allocator->allocate(100 * kMiB).value());
  ASSERT_TRUE(allocator->allocate(2 * kMiB));
  EXPECT_FALSE(allocator->allocate(102 * kMiB));
  EXPECT_EQ(allocator->stats().reserved.current(), 100 * kMiB);
}

// With few sizes, bins grow long enough to need landmarks.
TEST(FreeIndex, AgreesWithAnOrderedSet) {
  expect_always(12, [] {
    std::vector<Block> blocks(1200);
    FreeIndex index;
    std::array<std::set<std::tuple<Bytes, Address, Block*>>, kPools> models;
    const Bytes spread = any_in(0, 1) == 0 ? 2 : Bytes{1} << any_in(0, 60);
    const Bytes least = any_in(0, 1) == 0 ? 1 : kMiB;  // From 1 MiB, close sizes share a bin.
    for (int round = 0; round < 3000; ++round) {
      const std::int64_t id = any_in(0, std::ssize(blocks) - 1);
      Block* block = &blocks[id];
      const auto pool = static_cast<Pool>(id % kPools);
      auto& model = models.at(pool);
      if (model.erase({block->size, block->address, block}) != 0) {
        index.erase(block);
      } else {
        *block = {
            .address = any_in(-9, 9) * 1200 + id, .size = least + any_in(0, spread), .pool = pool};
        model.emplace(block->size, block->address, block);
        index.insert(block);
      }
      const Bytes size = least + any_in(0, spread);
      const auto block_at = [&](auto it) { return it == model.end() ? nullptr : std::get<2>(*it); };
      const auto first = model.lower_bound({size, std::numeric_limits<Address>::min(), nullptr});
      RC_ASSERT(index.first_from(pool, size) == block_at(first));
      if (const auto it = model.find({block->size, block->address, block}); it != model.end())
        RC_ASSERT(index.after(block) == block_at(std::next(it)));
      RC_ASSERT(index.last(pool) == (model.empty() ? nullptr : std::get<2>(*model.rbegin())));
    }
  });
}

}  // namespace
}  // namespace oombench::test
