#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "harness/gpu/kernels/portable.hpp"

// Functors whose threads work together. Such a functor declares a `Shared` struct, and its
// `operator()(block, shared)` does the work of a whole block. The same code runs on a card, where
// the threads run at once, and on the host, where they take turns between barriers.

namespace oombench::gpu {

inline constexpr int kBlockThreads = 256;

template <class Value>
using PerThread = std::array<Value, kBlockThreads>;

/// A local variable with a value for each thread, which no other thread may touch. It starts at
/// zero.
template <class Value>
class Registers {
 public:
#ifdef __CUDA_ARCH__
  OOMBENCH_PORTABLE Value& operator[](int /*thread*/) { return value_; }

 private:
  Value value_{};
#else
  OOMBENCH_PORTABLE Value& operator[](int thread) { return values_[thread]; }

 private:
  PerThread<Value> values_{};
#endif
};

/// Outside `each_thread`, code may read memory but not write it, and every thread must take the
/// same branches.
struct Block {
  std::int64_t index = 0;
  unsigned host_order = 0;  ///< Each value gives the host's threads another order of turns.

  /// Calls `work(thread)` for every thread, between two barriers.
  template <class Work>
  OOMBENCH_PORTABLE void each_thread(const Work& work) const {
#ifdef __CUDA_ARCH__
    __syncthreads();
    work(static_cast<int>(threadIdx.x));
    __syncthreads();
#else
    for (unsigned turn = 0; turn < kBlockThreads; ++turn)
      work(static_cast<int>(~(turn * (2 * host_order + 1) + host_order) % kBlockThreads));
#endif
  }

  /// Leaves in each of the first `kept` places the combination of every `kept`th value from there.
  /// `kept` is a power of two.
  template <class Value, class Combine>
  OOMBENCH_PORTABLE void fold(PerThread<Value>& values, int kept, const Combine& combine) const {
    for (int half = kBlockThreads / 2; half >= kept; half /= 2) {
      each_thread([&](int thread) {
        if (thread < half) values[thread] = combine(values[thread], values[thread + half]);
      });
    }
  }

  /// Adds to each value all those before it.
  OOMBENCH_PORTABLE void scan(PerThread<std::uint32_t>& values) const {
    for (int width = 1; width < kBlockThreads; width *= 2) {
      // The upper half of each group adds the lower half's total, which no thread is changing.
      each_thread([&](int thread) {
        const int place = thread % (2 * width);
        if (place >= width) values[thread] += values[thread - place + width - 1];
      });
    }
  }
};

template <class Functor>
concept BlockFunctor = requires {
  typename Functor::Shared;
};

/// Does on the host what a card does for one index of a launch: a thread's work, or a block's.
template <class Functor>
void run_on_host(const Functor& functor, std::int64_t index, unsigned order = 0) {
  if constexpr (BlockFunctor<Functor>) {
    typename Functor::Shared shared;
    std::memset(&shared, 0xFF, sizeof shared);  // A card does not clear it either.
    functor(Block{index, order}, shared);
  } else {
    functor(index);
  }
}

}  // namespace oombench::gpu
