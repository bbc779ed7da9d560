#pragma once

#include <functional>
#include <tuple>

#include "harness/documents/reading.hpp"
#include "harness/output/exports/pooling.hpp"

// Runs, sorted into alike cards and alike cells.

namespace oombench::output {

inline constexpr const char* kCardsFolder = "cards";

/// All that cells must share to be pooled. Rows are listed in its order.
struct RowKey {
  const CellSettings* cell = nullptr;  ///< One of them, which stands for all with its CellKey.
  /// Only for a user's files, since two files of one name can hold different networks.
  std::string definition;
  double headroom_percent = 0;

  friend bool operator<(const RowKey& a, const RowKey& b) {
    const auto order = [](const RowKey& key) {
      const CellSettings& its = *key.cell;
      return std::tuple_cat(
          std::tie(its.workload), std::tuple(its.changed_parameters.size()),
          std::tie(its.parameters, key.definition, its.leak_bytes, its.co_tenant_bytes,
                   key.headroom_percent, its.workspace, its.allocator, its.precision));
    };
    return order(a) < order(b);
  }
};

struct Row {
  std::string workload;  ///< With the start of its definition, if two files have its name.
  std::string anchor;    ///< Unique on its page; only letters, digits and hyphens.
  std::vector<Nights> cards;
  std::vector<Figure> figures;  ///< Never empty.

  /// The figure for the longest run that is settled, if one is.
  [[nodiscard]] const Figure& headline() const;
  [[nodiscard]] const CellResult& cell() const { return *headline().reading.cell; }
  /// The figure that covers a run of this length, or null.
  [[nodiscard]] const Figure* figure_at(std::int64_t steps) const;
};

struct PhysicalCard {
  const RunDocument* latest = nullptr;
  std::int64_t runs = 0;
  bool outlier = false;  ///< Its usable memory is not that of the others.
};

/// Cards alike in source, model, ECC, MIG and display use. It gets a page.
struct CardClass {
  Source source = Source::simulated;
  std::string model;
  std::string modes;   ///< Those that are on, as "ECC, display".
  std::string slug{};  ///< Unique; only letters, digits and hyphens.
  std::vector<PhysicalCard> cards{};
  std::map<RowKey, Row> rows{};

  [[nodiscard]] Bytes usable_bytes() const;  ///< The least.
  [[nodiscard]] std::vector<std::int64_t> lengths() const;
  /// Within the site.
  [[nodiscard]] std::string page_path() const { return kCardsFolder + ("/" + slug) + ".html"; }
};

/// Holds nothing but what `made_public` lets through.
class Tables {
 public:
  /// Reads the histories of those runs that get charts, so the rest can go without. Throws
  /// UsageError.
  Tables(std::vector<StoredRun> runs,
         const std::function<bool(const CellSettings&)>& reads_users_files);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  /// Measured ones first, then by usable memory.
  [[nodiscard]] const std::vector<CardClass>& classes() const { return classes_; }
  /// When the latest run started.
  [[nodiscard]] const std::string& updated_at() const { return updated_at_; }

 private:
  void read_charted_histories();

  std::vector<StoredRun> runs_;
  std::vector<CardClass> classes_;
  std::string updated_at_;
};

}  // namespace oombench::output
