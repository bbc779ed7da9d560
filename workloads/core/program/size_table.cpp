#include "workloads/core/program/size_table.hpp"

namespace oombench::inline workloads {

SizeTable::SizeTable(const Inputs& inputs, std::int64_t batch)
    : sampler_(inputs),
      drawn_count_(batch * sampler_.variable_count()),
      initial_(drawn_count_),
      is_computed_(drawn_count_) {}

SizeId SizeTable::intern(const Dim& dim) {
  if (dim.kind() == Dim::Kind::drawn) {
    varies_ = true;
    const std::int64_t sample = dim.right().constant().value();
    return static_cast<SizeId>(sample * sampler_.variable_count() + dim.left().constant().value());
  }
  if (const auto found = known_.find(dim); found != known_.end()) return found->second;

  if (!dim.constant()) {
    const SizeId left = intern(dim.left());
    const SizeId right = intern(dim.right());
    formulas_.push_back({dim.kind(), static_cast<SizeId>(initial_.size()), left, right});
  }
  initial_.push_back(dim.constant().value_or(0));
  is_computed_.push_back(!dim.constant());
  return known_[dim] = static_cast<SizeId>(initial_.size() - 1);
}

SizeId SizeTable::derive(Rule rule) {
  const auto id = static_cast<SizeId>(initial_.size());
  initial_.push_back(varies_ ? 0 : rule(initial_));
  is_computed_.push_back(varies_);
  if (varies_) rules_.emplace_back(id, std::move(rule));
  return id;
}

std::int64_t SizeTable::first_drawn(std::uint64_t seed, std::int64_t step) const {
  std::vector<std::int64_t> values(drawn_count_);
  sampler_.draw(seed, step, values);
  return values.at(0);
}

void SizeTable::evaluate(std::uint64_t seed, std::int64_t step,
                         std::vector<std::int64_t>& values) const {
  if (values.empty()) values = initial_;
  if (!varies_) return;
  sampler_.draw(seed, step, std::span(values).first(drawn_count_));
  for (const Formula& formula : formulas_) {
    values[formula.result] = apply(formula.kind, values[formula.left], values[formula.right]);
  }
  for (const auto& [id, rule] : rules_) values[id] = rule(values);
}

}  // namespace oombench::inline workloads
