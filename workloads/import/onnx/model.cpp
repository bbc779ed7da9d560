#include "workloads/import/onnx/model.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <unordered_map>

#include "workloads/core/graph/errors.hpp"
#include "workloads/import/limits.hpp"
#include "workloads/import/onnx/operators.hpp"
#include "workloads/import/onnx/wire.hpp"

namespace oombench::onnx {
namespace {

constexpr int kMostOperands = 1024;
constexpr std::int64_t kLargestStoredExtent = std::int64_t{1} << 40;

// The format's codes for element types.
enum TypeCode : std::uint8_t {
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kHalf = 10,
  kDouble = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
};

/// Names reach terminals and JSON, and may be any bytes.
std::string plain(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  std::string result(text.substr(text.size() - std::min(text.size(), kLongest)));
  std::replace_if(
      result.begin(), result.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > kLongest ? "..." + result : result;
}

template <class Element, class List>
std::vector<double> elements_as(const std::string& raw, const List& list) {
  static_assert(std::endian::native == std::endian::little);
  std::vector<double> elements(list.begin(), list.end());
  for (std::size_t at = 0; at + sizeof(Element) <= raw.size(); at += sizeof(Element)) {
    Element element{};
    std::memcpy(&element, &raw[at], sizeof(Element));
    elements.push_back(static_cast<double>(element));
  }
  return elements;
}

std::vector<double> elements_of(const format::Tensor& tensor) {
  const std::string& raw = tensor.raw_data();
  switch (tensor.data_type()) {
    case kFloat: return elements_as<float>(raw, tensor.float_data());
    case kDouble: return elements_as<double>(raw, tensor.double_data());
    case kInt64: return elements_as<std::int64_t>(raw, tensor.int64_data());
    case kInt32: return elements_as<std::int32_t>(raw, tensor.int32_data());
    case kUint8:
    case kBool: return elements_as<std::uint8_t>(raw, tensor.int32_data());
    default: return {};
  }
}

Literal literal_of(const format::Tensor& tensor) {
  require(tensor.dims_size() <= kMostAxes, "a tensor has more than 8 axes");
  Literal literal{{tensor.dims().begin(), tensor.dims().end()}, type_from_code(tensor.data_type())};
  std::int64_t count = 1;
  for (const std::int64_t extent : literal.extents) {
    require(extent >= 0 && extent <= kLargestStoredExtent, "a tensor has an impossible extent");
    count = std::min(count * extent, kMostKnownElements + 1);
  }
  if (count > kMostKnownElements) return literal;
  if (auto elements = elements_of(tensor); std::ssize(elements) == count)
    literal.elements = std::move(elements);
  return literal;
}

Attribute attribute_of(const format::Attribute& given) {
  Attribute attribute{.numbers = {given.ints().begin(), given.ints().end()},
                      .text = plain(given.s())};
  attribute.numbers.insert(attribute.numbers.end(), given.floats().begin(), given.floats().end());
  if (given.has_i()) attribute.numbers.push_back(static_cast<double>(given.i()));
  if (given.has_f()) attribute.numbers.push_back(given.f());
  require(std::ssize(attribute.numbers) <= kMostOperands, "an attribute has over 1,024 numbers");
  if (given.has_t()) attribute.tensor = literal_of(given.t());
  return attribute;
}

Literal constant_of(const Operation& operation) {
  require(operation.attributes.size() == 1, "it must have one value");
  const auto& [name, attribute] = *operation.attributes.begin();
  if (attribute.tensor) return *attribute.tensor;
  const bool is_list = name == "value_ints" || name == "value_floats";
  const bool is_scalar = name == "value_int" || name == "value_float";
  require(is_list || (is_scalar && attribute.numbers.size() == 1), "its value is not a number");
  Literal literal{{}, name.starts_with("value_int") ? DType::i64 : DType::f32};
  if (is_list) literal.extents = {std::ssize(attribute.numbers)};
  if (std::ssize(attribute.numbers) <= kMostKnownElements) literal.elements = attribute.numbers;
  return literal;
}

/// The parts of `path` that `separator` ends, less the first.
std::vector<std::string> inner_parts(std::string_view path, char separator) {
  std::vector<std::string> parts;
  for (auto end = path.find(separator); end != std::string_view::npos; end = path.find(separator)) {
    if (std::ssize(parts) <= kDeepestModelNesting) parts.emplace_back(path.substr(0, end));
    path.remove_prefix(end + 1);
  }
  if (!parts.empty()) parts.erase(parts.begin());
  return parts;
}

// The dynamo exporter writes "['', 'layer1', 'layer1.0', 'add']", and the TorchScript one names
// the node "/layer1/layer1.0/Add".
std::vector<std::string> modules_of(const format::Node& node) {
  for (const format::Property& property : node.metadata_props()) {
    if (property.key() == "pkg.torch.onnx.name_scopes") return inner_parts(property.value(), ',');
  }
  return inner_parts(node.name().starts_with('/') ? node.name() : "", '/');
}

class ModelReader {
 public:
  Model read(const format::Model& file) && {
    const format::Graph& graph = file.graph();
    require(std::count_if(graph.node().begin(), graph.node().end(),
                          [](const format::Node& node) { return node.op_type() != "Constant"; }) <=
                kMostModelLayers,
            "it has more than " + std::to_string(kMostModelLayers) + " nodes");

    // An unknown operator explains more than the odd inputs that come with it.
    refuse_unknown_operators(graph);
    for (const format::Tensor& tensor : graph.initializer()) add_initializer(tensor);
    for (const format::ValueInfo& input : graph.input()) {
      if (!ids_.contains(input.name())) add_input(input);
    }
    for (int i = 0; i < graph.node_size(); ++i) add_node(graph.node(i), i);
    for (const format::ValueInfo& output : graph.output())
      model_.outputs.push_back(id_of(output.name()));
    require(!model_.inputs.empty(), "its graph has no input");
    require(!model_.outputs.empty(), "its graph has no output");
    require(model_.outputs.size() <= kMostOperands, "its graph has more than 1,024 outputs");
    return std::move(model_);
  }

 private:
  static Operation operation_of(const format::Node& node, int index) {
    const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
    return {plain(is_standard ? node.op_type() : node.domain() + "." + node.op_type()),
            plain(node.name()), index};
  }

  static void refuse_unknown_operators(const format::Graph& graph) {
    constexpr std::size_t kMostNamed = 40;
    std::set<std::string> types;
    std::string first;
    std::string names;
    for (int i = 0; i < graph.node_size() && types.size() < kMostNamed; ++i) {
      const Operation operation = operation_of(graph.node(i), i);
      if (operation.type == "Constant" || translator_of(operation.type) != nullptr) continue;
      if (types.empty()) first = operation.title();
      if (types.insert(operation.type).second)
        names += (names.empty() ? "" : ", ") + operation.type;
    }
    if (types.empty()) return;
    refuse(first +
           (types.size() == 1 ? ": the operator " + names + " is"
                              : ": the operators " + names + " are") +
           " not supported. oombench can run the script itself: oombench run -- python train.py "
           "--batch-size {batch}");
  }

  ValueId define(const std::string& name) {
    const auto [entry, is_new] = ids_.emplace(name, static_cast<ValueId>(ids_.size()));
    if (!is_new) refuse("'" + plain(name) + "' is defined twice");
    model_.value_names.push_back(plain(name));
    model_.is_weight.push_back(false);
    return entry->second;
  }

  [[nodiscard]] ValueId id_of(const std::string& name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) refuse("'" + plain(name) + "' is read before anything defines it");
    return found->second;
  }

  void add_initializer(const format::Tensor& tensor) {
    const ValueId id = define(tensor.name());
    const Literal& literal = model_.literals[id] = literal_of(tensor);
    model_.is_weight[id] = is_floating(literal.type) && !literal.extents.empty();
  }

  void add_input(const format::ValueInfo& given) {
    const format::TensorType& tensor = given.type().tensor_type();
    const std::string subject = "its input '" + plain(given.name()) + "' ";
    require(tensor.has_shape(), subject + "is not a tensor of known rank");
    require(tensor.shape().dim_size() <= kMostAxes, subject + "has more than 8 axes");
    GraphInput input{define(given.name()), type_from_code(tensor.elem_type())};
    for (const format::Dimension& axis : tensor.shape().dim()) {
      require(axis.dim_value() <= kLargestStoredExtent, subject + "has an impossible extent");
      input.axes.push_back({std::max<std::int64_t>(axis.dim_value(), 0), plain(axis.dim_param())});
    }
    model_.has_doubles = model_.has_doubles || tensor.elem_type() == kDouble;
    model_.inputs.push_back(std::move(input));
  }

  void add_node(const format::Node& node, int index) {
    Operation operation = operation_of(node, index);
    try {
      connect(operation, node);
      if (operation.type == "Constant") {
        model_.literals[operation.outputs[0]] = constant_of(operation);
      } else {
        operation.modules = modules_of(node);
        model_.operations.push_back(operation);
      }
    } catch (const InvalidNetwork& error) {
      refuse(operation.title() + ": " + error.what());
    }
  }

  void connect(Operation& operation, const format::Node& node) {
    require(node.output_size() > 0 && !node.output(0).empty(), "it has no output");
    require(std::max(node.input_size(), node.output_size()) <= kMostOperands,
            "it has more than 1,024 inputs or outputs");
    for (const std::string& name : node.input())
      operation.inputs.push_back(name.empty() ? kAbsent : id_of(name));
    for (const std::string& name : node.output())
      operation.outputs.push_back(name.empty() ? kAbsent : define(name));
    for (const format::Attribute& attribute : node.attribute())
      operation.attributes[attribute.name()] = attribute_of(attribute);
  }

  Model model_;
  std::unordered_map<std::string, ValueId> ids_;
};

}  // namespace

void refuse(std::string_view problem) { throw InvalidNetwork(std::string(problem)); }

DType type_from_code(std::int64_t code) {
  switch (code) {
    case kFloat:
    case kHalf:
    case kDouble:
    case kBfloat16: return DType::f32;
    case kInt64:
    case kUint64: return DType::i64;
    case kUint16:
    case kInt16:
    case kInt32:
    case kUint32: return DType::i32;
    case kUint8:
    case kInt8:
    case kBool: return DType::u8;
    default: refuse("element type " + std::to_string(code) + " is not supported");
  }
}

std::string Operation::title() const {
  return "node " + std::to_string(index) + " (" + type + (name.empty() ? "" : " '" + name + "'") +
         ")";
}

Model read_model(std::string_view bytes) {
  return ModelReader().read(parse_without_weights(bytes));
}

}  // namespace oombench::onnx
