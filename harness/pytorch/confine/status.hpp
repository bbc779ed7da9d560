#pragma once

namespace oombench::pytorch {

/// The status of `confine` when the kernel has no means of confining a script.
inline constexpr int kUnconfinedStatus = 125;

}  // namespace oombench::pytorch
