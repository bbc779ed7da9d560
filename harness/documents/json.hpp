#pragma once

// The JSON form of the documents' parts. Slow to compile: include it from source files only.

#include <nlohmann/json.hpp>

#include "harness/documents/incidents.hpp"
#include "harness/documents/replay.hpp"
#include "harness/documents/run.hpp"
#include "harness/documents/selftest.hpp"

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

template <oombench::Named Enum>
struct adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = oombench::name_of(value); }
  static void from_json(const json& in, Enum& value) {
    value = oombench::parse_name<Enum>(in.get<std::string>(), "value");
  }
};

template <>
struct adl_serializer<oombench::SettingValue> {
  using Value = oombench::SettingValue;
  static void to_json(json& out, const Value& value) {
    std::visit([&](const auto& held) { out = held; }, value);
  }
  static void from_json(const json& in, Value& value) {
    value = in.is_string() ? Value(in.get<std::string>()) : Value(in.get<std::int64_t>());
  }
};

}  // namespace nlohmann

namespace oombench::inline documents {

using Json = nlohmann::json;

// OOMBENCH_JSON(Type, (released, fields), (added, fields)) gives a type its JSON form. The first
// list was in the first release of this schema version, and every file must have it. A field that
// is added later goes in the second: it is left out while it has its default, and has its default
// when it is left out. Older files therefore still open, and unchanged results keep their text.
// A type that has gained no field uses nlohmann's own macro, and changes to this one when it does.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define OOMBENCH_JSON(Type, released, added)                                        \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {         \
    static const Type nlohmann_json_default_obj{};                                  \
    OOMBENCH_JSON_EACH(NLOHMANN_JSON_TO, OOMBENCH_JSON_FIELDS released)             \
    OOMBENCH_JSON_EACH(OOMBENCH_JSON_TO_UNLESS_DEFAULT, OOMBENCH_JSON_FIELDS added) \
  }                                                                                 \
  inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {       \
    static const Type nlohmann_json_default_obj{};                                  \
    OOMBENCH_JSON_EACH(NLOHMANN_JSON_FROM, OOMBENCH_JSON_FIELDS released)           \
    OOMBENCH_JSON_EACH(NLOHMANN_JSON_FROM_WITH_DEFAULT, OOMBENCH_JSON_FIELDS added) \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define OOMBENCH_JSON_FIELDS(...) __VA_ARGS__
#define OOMBENCH_JSON_EACH(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(__VA_ARGS__))
#define OOMBENCH_JSON_TO_UNLESS_DEFAULT(field) \
  if (Json(nlohmann_json_t.field) != Json(nlohmann_json_default_obj.field)) NLOHMANN_JSON_TO(field)

OOMBENCH_JSON(CardInfo,
              (name, model, compute_capability, total_bytes, context_bytes, usable_bytes,
               granule_bytes, estimates, capped, test_double, addresses),
              (multiprocessors))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, source, card, environment)
OOMBENCH_JSON(CellSettings,
              (workload, parameters, changed_parameters, allocator, precision, workspace,
               leak_bytes, co_tenant_bytes),
              (notes, models, own_headroom_percent, label, engine, command, versions))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CardWork, worker_starts, steps_computed, plans,
                                   driver_allocations)
OOMBENCH_JSON(Timing, (started_at, seconds, samples_per_second), (card_work))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemappedRows, for_corrected_errors, for_uncorrected_errors,
                                   pending, failed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BurnInReport, peak_temperature_celsius, mean_power_watts,
                                   peak_power_watts, power_limit_watts, throttled_percent,
                                   remapped_rows, product_teraflops)
OOMBENCH_JSON(Failure,
              (step, phase, layer, request_bytes, requested_bytes, allocated_bytes, reserved_bytes,
               cause, need_bytes, room_bytes, median_need_bytes, passes_when_fresh, reproduce,
               outside_pool, cause_bytes),
              (short_reproduce))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimelinePoint, first_step, steps, live_bytes, reserved_bytes,
                                   between_steps_bytes, largest_free_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BlockMap, segments, free_bytes, largest_free_bytes,
                                   segment_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryHistory, timeline, block_map)
OOMBENCH_JSON(TrialResult,
              (outcome, message, steps_completed, events, peak_requested_bytes,
               peak_allocated_bytes, peak_reserved_bytes, workspace_fallbacks, any_length, failure,
               steps_computed, leaked_bytes, epoch_kept_bytes, history),
              (burn_in))

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verification::Timing, step_seconds)
OOMBENCH_JSON(Verification, (passed, torch, torchvision, card, batch, steps, max_batch, timing),
              (source, taken_percent))

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CardReadings, samples_per_second, usable_bytes, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, name, verdict, detail)

/// Throws Json::exception if a field is missing or of the wrong type.
RunDocument run_from_json(const Json& json);

/// Text that is not UTF-8, such as an odd file name, is mended and does not lose the result.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace oombench::inline documents
