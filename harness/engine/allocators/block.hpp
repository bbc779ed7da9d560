#pragma once

#include <cstdint>

#include "harness/engine/device/device.hpp"

namespace oombench::engine {

/// Pools never lend blocks to each other.
using Pool = std::uint16_t;
inline constexpr Pool kPools = 2;

/// A stretch of a segment, which is one piece of memory from the device. Blocks tile their segment.
struct alignas(64) Block {
  enum class State : std::uint8_t {
    free,
    hole,  ///< Addresses with no memory.
    live,
    leaked,  ///< Live for ever.
    edge,    ///< What lies beyond either end of a segment.
  };

  Address address = 0;
  Bytes size = 0;
  Block* before = nullptr;  ///< Neighbours in the segment.
  Block* after = nullptr;
  Block** link = nullptr;  ///< While free: what points to it in the FreeIndex, and what follows.
  Block* next = nullptr;
  std::int64_t freed_at = 0;  ///< By its pool's clock.
  std::uint16_t bin = 0;
  Pool pool = 0;
  State state = State::free;
  bool is_landmark = false;

  [[nodiscard]] bool is_free() const { return state == State::free; }
  [[nodiscard]] bool is_taken() const { return state >= State::live; }
  [[nodiscard]] bool is_whole() const {
    return before->state == State::edge && after->state == State::edge;
  }
};

}  // namespace oombench::engine
