#include "workloads/import/onnx/fusion.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace oombench::onnx {
namespace {

/// An operator with patterns for its first inputs; or a letter. "c" is any scalar constant, and
/// "x", "w", "b" and "g" each stand for one value throughout.
struct Pattern {
  std::string_view name;
  std::vector<Pattern> operands{};
};

struct Fusion {
  std::string_view type;
  Pattern pattern;
};

Pattern of(std::string_view type, const Pattern& a) { return {type, {a}}; }
Pattern operator+(const Pattern& a, const Pattern& b) { return {"Add", {a, b}}; }
Pattern operator-(const Pattern& a, const Pattern& b) { return {"Sub", {a, b}}; }
Pattern operator*(const Pattern& a, const Pattern& b) { return {"Mul", {a, b}}; }
Pattern operator/(const Pattern& a, const Pattern& b) { return {"Div", {a, b}}; }

std::vector<Fusion> known_fusions() {
  const Pattern x{"x"};
  const Pattern w{"w"};
  const Pattern b{"b"};
  const Pattern c{"c"};
  const Pattern centred = x - of("ReduceMean", x);
  const Pattern normalized = centred / of("Sqrt", of("ReduceMean", of("Pow", centred)) + c);
  const Pattern grouped = of("Reshape", of("InstanceNormalization", {"Reshape", {x, {"g"}}}));
  std::vector<Fusion> fusions = {{"Swish", x * of("Sigmoid", x)},
                                 {"HardSwish", x * of("HardSigmoid", x)},
                                 {"Mish", x * of("Tanh", of("Softplus", x))},
                                 {"Mul", x * Pattern{"Expand", {w, of("Shape", x)}}},
                                 {"LayerNormalization", normalized * w + b},
                                 {"LayerNormalization", normalized},
                                 {"GroupNormalization", grouped * w + b},
                                 {"MatMul", Pattern{"MatMul", {x, w}} + b}};
  for (const Pattern& step : {of("Erf", x / c), of("Tanh", c * (x + c * of("Pow", x))),
                              of("Tanh", c * (x + c * (x * (x * x))))}) {
    fusions.push_back({"Gelu", x * (step + c) * c});
    fusions.push_back({"Gelu", x * ((step + c) * c)});
    fusions.push_back({"Gelu", x * c * (step + c)});
  }
  return fusions;
}

struct Match {
  std::map<std::string_view, ValueId> letters;
  std::set<const Operation*> nodes;
};

/// The dynamo exporter casts a norm's weights to the type of a tensor inside that norm, which
/// would count as a reader of it. Weights are floats already.
void untie_casts_of_weights(Model& model) {
  std::vector<bool> is_weight = model.is_weight;
  for (Operation& node : model.operations) {
    if (node.input(0) == kAbsent || !is_weight[node.input(0)]) continue;
    if (node.type == "Unsqueeze") is_weight[node.outputs[0]] = true;
    if (node.type == "CastLike") node.inputs = {node.input(0), node.input(0)};
  }
}

class Fuser {
 public:
  explicit Fuser(Model& model)
      : model_(model), producers_(model.value_names.size()), reads_(model.value_names.size()) {
    for (const Operation& node : model.operations) {
      producers_[node.outputs[0]] = &node;
      for (const ValueId id : node.inputs) {
        if (id != kAbsent) ++reads_[id];
      }
    }
    for (const ValueId id : model.outputs) ++reads_[id];
  }

  // From the end, so that a pattern is found before any that is a part of it.
  void run() {
    const std::vector<Fusion> fusions = known_fusions();
    for (auto node = model_.operations.rbegin(); node != model_.operations.rend(); ++node) {
      for (const Fusion& fusion : fusions) {
        if (absorbed_.contains(node->index) || apply(fusion, *node)) break;
      }
    }
    std::erase_if(model_.operations,
                  [&](const Operation& node) { return absorbed_.contains(node.index); });
  }

 private:
  bool apply(const Fusion& fusion, Operation& last) {
    Match match;
    if (!matches(fusion.pattern, last.outputs[0], match)) return false;
    match.nodes.erase(&last);
    if (!is_closed(match, last)) return false;
    auto attributes = attributes_for(fusion.type, match);
    if (!attributes) return false;
    last.type = fusion.type;
    last.attributes = std::move(*attributes);
    last.inputs.clear();
    for (const std::string_view letter : {"x", "w", "b", "g"}) {
      if (match.letters.contains(letter)) last.inputs.push_back(match.letters[letter]);
    }
    for (const Operation* node : match.nodes) absorbed_.insert(node->index);
    return true;
  }

  bool matches(const Pattern& pattern, ValueId id, Match& match) const {
    if (id == kAbsent) return false;
    if (pattern.name == "c") return is_scalar_constant(id);
    if (pattern.operands.empty())
      return match.letters.emplace(pattern.name, id).first->second == id;
    const Operation* node = producers_[id];
    if (node == nullptr || node->type != pattern.name) return false;
    const std::size_t orders = node->type == "Add" || node->type == "Mul" ? 2 : 1;
    for (std::size_t swap = 0; swap < orders; ++swap) {
      Match attempt = match;
      bool all = true;
      for (std::size_t i = 0; all && i < pattern.operands.size(); ++i)
        all = matches(pattern.operands[i], node->input(i ^ swap), attempt);
      if (!all) continue;
      match = std::move(attempt);
      match.nodes.insert(node);
      return true;
    }
    return false;
  }

  [[nodiscard]] bool is_scalar_constant(ValueId id) const {
    const Operation* cast = producers_[id];
    if (cast != nullptr && cast->type.starts_with("Cast")) id = cast->input(0);
    const auto literal = model_.literals.find(id);
    return literal != model_.literals.end() && literal->second.extents.empty();
  }

  /// Whether what the inner nodes make is read by the pattern's own operators alone.
  [[nodiscard]] bool is_closed(const Match& match, const Operation& last) const {
    return std::all_of(match.nodes.begin(), match.nodes.end(), [&](const Operation* inner) {
      const ValueId id = inner->outputs[0];
      auto reads = std::count(last.inputs.begin(), last.inputs.end(), id);
      for (const Operation* node : match.nodes)
        reads += std::count(node->inputs.begin(), node->inputs.end(), id);
      return inner->outputs.size() == 1 && reads == reads_[id];
    });
  }

  using AttributeMap = decltype(Operation::attributes);

  static std::optional<AttributeMap> attributes_for(std::string_view type, const Match& match) {
    if (type != "LayerNormalization") return AttributeMap{};
    // Over other axes than the last it was written by hand, and PyTorch does keep every part.
    double count = 0;
    for (const Operation* node : match.nodes) {
      if (node->type != "ReduceMean") continue;
      const auto axes = node->attributes.find("axes");
      if (axes == node->attributes.end()) return std::nullopt;
      const std::vector<double>& numbers = axes->second.numbers;
      if (numbers.empty() || numbers.back() != -1) return std::nullopt;
      count = std::max(count, static_cast<double>(numbers.size()));
    }
    return AttributeMap{{"axis", {{-count}}}};
  }

  Model& model_;
  std::vector<const Operation*> producers_;
  std::vector<int> reads_;
  std::set<int> absorbed_;
};

}  // namespace

void fuse(Model& model) {
  untie_casts_of_weights(model);
  Fuser(model).run();
}

}  // namespace oombench::onnx
