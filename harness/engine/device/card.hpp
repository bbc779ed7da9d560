#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/bytes.hpp"

namespace oombench::engine {

/// What a simulation needs to know of a GPU. docs/workloads.md describes the file.
struct CardProfile {
  std::string name;
  std::string model;
  int compute_capability = 0;  ///< 86 for 8.6.
  Bytes total_bytes = 0;       ///< As CUDA reports it.
  Bytes context_bytes = 0;     ///< Gone before the first tensor: context, kernels, library handles.
  /// cudaMalloc rounds large requests up to this. With 1, no request is rounded or packed at all.
  Bytes granule_bytes = 1;
  std::vector<std::string> estimates;  ///< The fields above that were not read from such a card.
  int multiprocessors = 0;             ///< 0 if unknown. It sways cuDNN's choice of engine.
  std::string cudnn_device{};  ///< cuDNN's own description of a probed card, as JSON; or empty.
};

/// Throws UsageError, naming `origin` and the field at fault.
CardProfile parse_card(std::string_view json, std::string_view origin);
std::string card_to_json(const CardProfile& card);

const std::vector<CardProfile>& built_in_cards();
/// The same without the ideal device, smallest first.
std::vector<CardProfile> cards_by_size();

/// A built-in card. Throws UsageError.
CardProfile find_card(const std::string& name);

/// "8.6" for 86.
std::string capability_text(int compute_capability);
/// The reverse. Throws UsageError, which names `where`.
int parse_capability(const std::string& text, const std::string& where);

}  // namespace oombench::engine
