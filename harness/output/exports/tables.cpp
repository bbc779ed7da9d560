#include "harness/output/exports/tables.hpp"

#include <fmt/core.h>

#include <set>

#include "harness/base/median.hpp"
#include "harness/base/parallel.hpp"
#include "harness/documents/cell_key.hpp"
#include "harness/output/exports/privacy.hpp"

namespace oombench::output {
namespace {

/// Source, model, ECC, MIG and display use.
using ClassKey = std::tuple<Source, std::string, std::string, std::string, std::string>;

/// The maps of strings are by physical card.
struct Gathered {
  std::map<std::string, std::set<const RunDocument*>> runs;
  std::map<RowKey, std::map<std::string, Nights>> cells;
};

/// Runs of one identity replace each other. A real card with no UUID could be any card, so each of
/// its runs has an identity of its own.
std::string identity_of(const RunDocument& run) {
  if (std::string uuid = run.fact("uuid"); !uuid.empty()) return uuid;
  return card_key(run) +
         (run.source == Source::measured ? digest_of(to_json_text(run)) : run.card.addresses);
}

/// Gives equal cells one row, and tells apart the user's files that have one name.
class RowKeys {
 public:
  /// `paths` are the cell's files as its run named them, or empty if it reads none.
  RowKey key_of(const Reading& reading, const std::string& paths) {
    const CellResult& cell = *reading.cell;
    std::vector<const CellSettings*>& known = known_[cell.workload];
    auto same = std::find_if(known.begin(), known.end(),
                             [&](auto* other) { return CellKey(*other) == CellKey(cell); });
    if (same == known.end()) same = known.insert(same, &cell);
    if (!paths.empty()) files_[cell.workload].insert({*same, paths, cell.definition});
    return {*same, paths.empty() ? "" : cell.definition, headroom_of(reading.run->settings, cell)};
  }

  /// Whether its name stands for two networks: one cell has two definitions, or two paths share
  /// none.
  [[nodiscard]] bool is_ambiguous(const RowKey& key) const {
    if (key.definition.empty()) return false;
    std::map<const CellSettings*, std::set<std::string>> by_cell;
    std::map<std::string, std::set<std::string>> by_paths;
    for (const auto& [cell, paths, definition] : files_.at(key.cell->workload)) {
      by_cell[cell].insert(definition);
      by_paths[paths].insert(definition);
    }
    const std::set<std::string>& first = by_paths.begin()->second;
    const auto shares_none = [&](const auto& other) {
      return std::none_of(first.begin(), first.end(),
                          [&](const auto& one) { return other.second.contains(one); });
    };
    return std::any_of(by_paths.begin(), by_paths.end(), shares_none) ||
           std::any_of(by_cell.begin(), by_cell.end(),
                       [](const auto& cell) { return cell.second.size() > 1; });
  }

 private:
  std::map<std::string, std::vector<const CellSettings*>> known_;
  std::map<std::string, std::set<std::tuple<const CellSettings*, std::string, std::string>>> files_;
};

/// The workload and every other value that names a folder.
std::string paths_in(const CellSettings& cell) {
  std::string paths = cell.workload;
  for (const auto& [key, value] : cell.parameters) {
    if (const std::string text = to_text(value); text.find('/') != std::string::npos)
      paths += "\n" + text;
  }
  return paths;
}

/// A script's arguments are not published, not even as a digest, since they can hold a password.
/// Commands that differ only there are told apart by a number that goes into their definitions.
void tell_commands_apart(std::vector<StoredRun>& runs) {
  std::map<std::string, std::set<std::string>> by_label;
  std::vector<CellResult*> scripts;
  for (StoredRun& run : runs) {
    for (CellResult& cell : run.document.cells) {
      if (cell.command.empty()) continue;
      by_label[cell.label].insert(cell.workload);
      scripts.push_back(&cell);
    }
  }
  for (CellResult* cell : scripts) {
    const std::set<std::string>& commands = by_label[cell->label];
    if (const auto number = std::distance(commands.begin(), commands.find(cell->workload)))
      cell->definition = digest_of(fmt::format("{} {}", cell->definition, number));
  }
}

ClassKey class_of(const Reading& reading) {
  const RunDocument& run = *reading.run;
  // A cell that never ran is marked simulated, but the gap belongs among the card's own rows.
  return {reading.settled() ? reading.cell->source : run.source, run.card.model, run.fact("ecc"),
          run.fact("mig"), run.fact("display")};
}

/// Of two from the same second, the one that claims less counts as the later.
bool is_earlier_night(const Reading& a, const Reading& b) {
  if (a.started_at() != b.started_at()) return a.started_at() < b.started_at();
  return std::lexicographical_compare(
      b.cell->safe.rbegin(), b.cell->safe.rend(), a.cell->safe.rbegin(), a.cell->safe.rend(),
      [](const SafeBatch& x, const SafeBatch& y) { return x.batch < y.batch; });
}

/// A name for a file or an anchor, which it adds to `taken`.
std::string unique_slug(const std::string& text, std::set<std::string>& taken) {
  constexpr std::size_t kLongest = 80;
  std::string stem;
  for (const char c : lower_case(text.substr(0, kLongest))) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (plain || !(stem.empty() || stem.ends_with('-'))) stem += plain ? c : '-';
  }
  if (stem.ends_with('-')) stem.pop_back();
  std::string slug = stem;
  for (int n = 2; !taken.insert(slug).second; ++n) slug = fmt::format("{}-{}", stem, n);
  return slug;
}

std::string modes_of(const ClassKey& key) {
  Names modes;
  const auto add = [&](const std::string& name, const std::string& state) {
    if (!state.empty() && state != "off")
      modes.push_back(state == "on" ? name : name + " " + state);
  };
  add("ECC", std::get<2>(key));
  add("MIG", std::get<3>(key));
  add("display", std::get<4>(key));
  return join(modes, ", ");
}

std::vector<PhysicalCard> physical_cards(const Gathered& gathered) {
  std::vector<PhysicalCard> cards;
  std::vector<Bytes> usable;
  for (const auto& [identity, runs] : gathered.runs) {
    const RunDocument* latest = *std::max_element(runs.begin(), runs.end(), [](auto* a, auto* b) {
      return std::tie(a->timing.started_at, b->card.usable_bytes, a->environment) <
             std::tie(b->timing.started_at, a->card.usable_bytes, b->environment);
    });
    cards.push_back({latest, std::ssize(runs)});
    usable.push_back(latest->card.usable_bytes);
  }
  const Bytes median = median_of(usable);
  for (PhysicalCard& card : cards)
    card.outlier = std::abs(card.latest->card.usable_bytes - median) > kUsableBytesNoise;
  return cards;
}

std::map<RowKey, Row> pooled_rows(Gathered& gathered, const RowKeys& keys) {
  std::map<RowKey, Row> rows;
  std::set<std::string> anchors = {"provenance"};
  for (auto& [key, cards] : gathered.cells) {
    Row& row = rows[key];
    for (auto& [identity, nights] : cards) {
      std::stable_sort(nights.begin(), nights.end(), is_earlier_night);
      row.cards.push_back(std::move(nights));
    }
    row.figures = pool_cards(row.cards);
    row.workload =
        key.cell->workload + (keys.is_ambiguous(key) ? "@" + key.definition.substr(0, 8) : "");
    row.anchor =
        unique_slug(row.workload + " " + key.cell->precision + " " + key.cell->allocator, anchors);
  }
  return rows;
}

}  // namespace

const Figure& Row::headline() const {
  const auto settled = std::find_if(figures.rbegin(), figures.rend(),
                                    [](const Figure& figure) { return figure.claim != nullptr; });
  return settled == figures.rend() ? figures.back() : *settled;
}

const Figure* Row::figure_at(std::int64_t steps) const {
  for (const Figure& figure : figures) {
    if (figure.steps >= steps) return &figure;
  }
  return figures.back().any_length ? &figures.back() : nullptr;
}

Bytes CardClass::usable_bytes() const {
  Bytes least = cards.front().latest->card.usable_bytes;
  for (const PhysicalCard& card : cards) least = std::min(least, card.latest->card.usable_bytes);
  return least;
}

std::vector<std::int64_t> CardClass::lengths() const {
  std::set<std::int64_t> all;
  for (const auto& [key, row] : rows) {
    for (const Figure& figure : row.figures) all.insert(figure.steps);
  }
  return {all.begin(), all.end()};
}

Tables::Tables(std::vector<StoredRun> runs,
               const std::function<bool(const CellSettings&)>& reads_users_files)
    : runs_(std::move(runs)) {
  tell_commands_apart(runs_);
  RowKeys keys;
  std::map<ClassKey, Gathered> by_class;
  for (StoredRun& stored : runs_) {
    RunDocument& run = stored.document;
    const std::string identity = identity_of(run);
    Names paths;
    for (const CellResult& cell : run.cells)
      paths.push_back(reads_users_files(cell) || !cell.command.empty() ? paths_in(cell) : "");
    run = made_public(std::move(run));
    updated_at_ = std::max(updated_at_, run.timing.started_at);
    for (std::size_t i = 0; i < run.cells.size(); ++i) {
      const Reading reading{&run, &run.cells[i]};
      Gathered& gathered = by_class[class_of(reading)];
      gathered.runs[identity].insert(&run);
      gathered.cells[keys.key_of(reading, paths[i])][identity].push_back(reading);
    }
  }
  std::set<std::string> slugs;
  for (auto& [key, gathered] : by_class) {
    CardClass card{std::get<0>(key), std::get<1>(key), modes_of(key)};
    card.slug = unique_slug(name_of(card.source) + " " + card.model + " " + card.modes, slugs);
    card.cards = physical_cards(gathered);
    card.rows = pooled_rows(gathered, keys);
    classes_.push_back(std::move(card));
  }
  std::stable_sort(classes_.begin(), classes_.end(), [](const CardClass& a, const CardClass& b) {
    return std::pair(b.source, a.usable_bytes()) < std::pair(a.source, b.usable_bytes());
  });
  read_charted_histories();
}

void Tables::read_charted_histories() {
  std::set<const RunDocument*> charted;
  for (const CardClass& card : classes_) {
    for (const auto& [key, row] : card.rows) charted.insert(row.headline().reading.run);
  }
  parallel_for(runs_.size(), available_cores(), [&](std::size_t i) {
    if (charted.contains(&runs_[i].document)) read_histories(runs_[i].file, runs_[i].document);
  });
}

}  // namespace oombench::output
