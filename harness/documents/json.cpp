#include "harness/documents/json.hpp"

#include "harness/documents/comparison.hpp"

namespace oombench::inline documents {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, message, reproduce)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checked, subject, verdict, findings, changes, safe_batch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ComparedCard, card, source, verdict, checks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variation, addresses, lasting_blocks, planted, workspace_draw)
OOMBENCH_JSON(Limit, (batch, seed, headroom_percent, failure, message), (variation))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Relief, batch, change)
OOMBENCH_JSON(SafeBatch,
              (steps, batch, any_length, search_seeds, confirming_seeds, attempt, risk_bound, limit,
               steps_computed, workspace_fallbacks, predicted_batch, peak_allocated_bytes, advice),
              (seeds_simulated, batch_without_worst_input, smaller_batch_stride, limited_by, relief,
               value))
OOMBENCH_JSON(Remedy, (kind, worked, advice, batch, steps, reproduce), (safe_for_steps))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remedies, tried, smaller_batch_helps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Growth, bytes_per_step, dies_at_step, extrapolated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MinCapacity, usable_bytes, cards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survival, batch, seeds, failed_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Disagreement, batch, seed, headroom_percent,
                                   simulation_failed_at, card_failed_at)
OOMBENCH_JSON(SweepSettings, (preset, steps, headroom_percent, seeds, risk_percent),
              (batch, search))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
OOMBENCH_JSON(CellResult,
              (workload, parameters, changed_parameters, allocator, precision, workspace,
               leak_bytes, co_tenant_bytes, source, outcome, message, input_varies, max_batch, safe,
               predicted_max_batch, disagreements, timing, survival, remedies, input, definition,
               verified),
              (limit_history, notes, models, own_headroom_percent, label, smallest_card, engine,
               command, versions))
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunDocument, source, card, environment, settings, cells, timing,
                                   plan, shard, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation, setting, reported, ours, agrees, outcome, failure,
                                   remedies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Incident, number, title, url, inferred, observations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayTiming, replay_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayResult, events, peak_requested_bytes, peak_allocated_bytes,
                                   peak_reserved_bytes, final_allocated_bytes, final_reserved_bytes,
                                   device_mallocs, device_frees, oom_event, oom_request_bytes,
                                   address_hash, timing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedFigures, start_reserved_bytes, peak_reserved_bytes,
                                   peak_requested_bytes, ooms, ends_in_oom, oom_room_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SettingFit, allocator, alloc_conf, usable_bytes, cards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SnapshotFindings, gpu, recorded_allocator, recorded, settings,
                                   recommended, notes)

namespace {

/// A document's fields are those of all its parts, side by side.
std::string document_text(std::string_view kind, std::initializer_list<Json> parts) {
  Json document = {{"schema_version", kSchemaVersion}, {"kind", kind}};
  for (const Json& part : parts) document.update(part);
  return dump(document, 2) + "\n";
}

}  // namespace

std::string to_json_text(const TrialDocument& document) {
  return document_text("trial",
                       {Provenance(document), CellSettings(document), TrialResult(document),
                        Json{{"batch", document.batch},
                             {"steps", document.steps},
                             {"seed", document.seed},
                             {"headroom_percent", document.headroom_percent},
                             {"growth", document.growth},
                             {"remedies", document.remedies},
                             {"min_capacity", document.min_capacity},
                             {"timing", document.timing}}});
}

std::string to_json_text(const RunDocument& document) {
  Json json = document;
  for (Json& cell : json["cells"])
    cell.emplace("limit_history", nullptr);  // Released as always there.
  return document_text("run", {json});
}

RunDocument run_from_json(const Json& json) { return json.get<RunDocument>(); }

std::string to_json_text(const SelfTestDocument& document) {
  return document_text("selftest", {Provenance(document), Json{{"checks", document.checks},
                                                               {"timing", document.timing}}});
}

std::string to_json_text(const IncidentsDocument& document) {
  return document_text("incidents", {Json{{"source", Source::simulated},
                                          {"incidents", document.incidents},
                                          {"timing", document.timing}}});
}

std::string to_json_text(const ComparisonDocument& document) {
  return document_text("comparison", {Json{{"verdict", document.verdict},
                                           {"only_slower", document.only_slower},
                                           {"cards", document.cards},
                                           {"without_baseline", document.without_baseline},
                                           {"timing", document.timing}}});
}

std::string to_json_text(const ReplayDocument& document) {
  Json own = {{"allocator", document.allocator}};
  if (document.snapshot) own["snapshot"] = *document.snapshot;
  return document_text("replay", {Provenance(document), ReplayResult(document), own});
}

}  // namespace oombench::inline documents
