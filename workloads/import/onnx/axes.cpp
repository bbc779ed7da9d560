#include "workloads/import/onnx/axes.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "workloads/core/definition/extents.hpp"
#include "workloads/core/definition/missing_size.hpp"
#include "workloads/frameworks/parameters.hpp"

namespace oombench::onnx {
namespace {

constexpr std::size_t kMostDynamicAxes = 32;

/// The axis of an image's height, with its width next; 0 if the input is no image of dynamic size.
std::size_t dynamic_height_axis(const GraphInput& input) {
  if (input.axes.size() != 4 || input.axes[2].extent != 0) return 0;
  if (input.axes[3].extent == 0) return 2;
  return input.axes[1].extent == 0 ? 1 : 0;
}

std::string role_of(std::size_t axis, std::size_t height_axis) {
  if (height_axis > 0 && axis == height_axis) return "height";
  if (height_axis > 0 && axis == height_axis + 1) return "width";
  return "axis" + std::to_string(axis);
}

std::string as_key(std::string symbol) {
  std::replace_if(
      symbol.begin(), symbol.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return symbol;
}

bool has_key(const std::vector<Parameter>& parameters, const std::string& key) {
  return std::any_of(parameters.begin(), parameters.end(),
                     [&](const Parameter& parameter) { return parameter.key == key; });
}

bool is_reserved(const std::string& key) {
  return key == "sizes" || key == "pad_to" || key == "batch_norm" ||
         has_key(with_eager_parameters({}), key);
}

Integers column_of(const Distribution& table, std::size_t column) {
  std::set<std::int64_t> values;
  for (const Distribution::Row& row : table.rows) values.insert(row.values.at(column));
  return {values.begin(), values.end()};
}

}  // namespace

InputAxes::InputAxes(const Model& model) {
  require(!model.inputs[0].axes.empty(), "its first input has no axis for the batch");
  const Axis& batch = model.inputs[0].axes[0];
  exported_batch_ = batch.extent;
  for (const GraphInput& input : model.inputs) {
    const std::size_t height = dynamic_height_axis(input);
    std::vector<Source>& sources = sources_.emplace_back();
    for (std::size_t i = 0; i < input.axes.size(); ++i) {
      const Axis& axis = input.axes[i];
      const bool shares_symbol = !axis.symbol.empty() && axis.symbol == batch.symbol;
      if (axis.extent == batch.extent && (i == 0 || (shares_symbol && axis.symbol != "?"))) {
        sources.push_back({});
      } else if (axis.extent > 0) {
        sources.push_back({axis.extent});
      } else {
        const std::string role = role_of(i, height);
        sources.push_back(
            {0, key_for(axis, role, role + " of the input '" + model.value_names[input.id] + "'")});
      }
    }
    if (height > 0 && height_key_.empty() && !sources[height + 1].key.empty()) {
      height_key_ = sources[height].key;
      width_key_ = sources[height + 1].key;
    }
  }
  if (has_dynamic_image())
    parameters_.push_back(number("pad_to", 1, 1, 4096, "pad images to a multiple of this"));
}

std::string InputAxes::key_for(const Axis& axis, const std::string& role,
                               const std::string& meaning) {
  const bool is_named = !axis.symbol.empty() && axis.symbol != "?";
  if (is_named && key_of_symbol_.contains(axis.symbol)) return key_of_symbol_[axis.symbol];
  require(parameters_.size() < kMostDynamicAxes, "it has more than 32 dynamic axes");
  std::string key = is_named ? as_key(axis.symbol) : role;
  while (is_reserved(key) || has_key(parameters_, key)) key.insert(0, "input_");
  parameters_.push_back(extent(key, 0, meaning + ": N or LOW..HIGH"));
  return key_of_symbol_[axis.symbol] = key;
}

std::map<std::string, Dim> InputAxes::draw(Sizes& sizes, Inputs& inputs,
                                           const Arguments& arguments) const {
  std::map<std::string, Dim> drawn;
  if (const auto image =
          has_dynamic_image() ? draw_padded_image_size(inputs, arguments) : std::nullopt) {
    sizes.vary(image->width, column_of(*arguments.image_sizes, 0));
    sizes.vary(image->height, column_of(*arguments.image_sizes, 1));
    drawn[height_key_] = image->height;
    drawn[width_key_] = height_key_ == width_key_ ? max(image->height, image->width) : image->width;
  }
  std::string wanted;
  for (const Parameter& parameter : parameters_) {
    if (parameter.is_extent && !drawn.contains(parameter.key) &&
        arguments.values.at(parameter.key) == parameter.default_value)
      wanted += " -p " + parameter.key + "=N";
  }
  if (!wanted.empty()) {
    throw MissingSize("the export leaves a size open; give" + wanted +
                      ". In place of N, LOW..HIGH draws it from a range");
  }
  for (const Parameter& parameter : parameters_) {
    if (!parameter.is_extent) continue;
    const ParameterValue& given = arguments.values.at(parameter.key);
    if (drawn.contains(parameter.key)) {
      require(given == parameter.default_value,
              "both the table of sizes and -p " + parameter.key + " set the size of its images");
      continue;
    }
    const Dim& variable = drawn[parameter.key] = draw_extent(inputs, arguments, parameter.key);
    if (!variable.constant()) sizes.vary(variable, column_of(inputs.distributions.back(), 0));
  }
  if (has_dynamic_image()) {
    const std::int64_t multiple = arguments.number("pad_to");
    for (const std::string& key : {height_key_, width_key_})
      drawn[key] = ceil_divide(drawn[key], multiple) * multiple;
  }
  return drawn;
}

void InputAxes::load(Translation& translation, Inputs& inputs, const Arguments& arguments) const {
  const std::map<std::string, Dim> drawn = draw(translation.sizes, inputs, arguments);
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    Shape shape;
    for (const Source& source : sources_[i]) {
      const Dim otherwise = source.extent > 0 ? source.extent : Dim::batch();
      shape.push_back(source.key.empty() ? otherwise : drawn.at(source.key));
    }
    shape = translation.checked(shape);
    const GraphInput& input = translation.model.inputs[i];
    const Tensor tensor = translation.net.input(translation.merged(shape), input.type);
    translation.values[input.id] = {.shape = shape, .type = input.type, .tensor = tensor};
  }
}

}  // namespace oombench::onnx
