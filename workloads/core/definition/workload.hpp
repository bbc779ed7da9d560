#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "workloads/core/definition/job.hpp"
#include "workloads/core/graph/builder.hpp"

namespace oombench::inline workloads {

using ParameterValue = std::variant<std::int64_t, std::string>;
using ParameterValues = std::map<std::string, ParameterValue>;

/// Something that `-p KEY=VALUE` can set: a whole number in a range, or one of some words.
struct Parameter {
  std::string key;
  std::string meaning;
  ParameterValue default_value;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  std::vector<std::string> choices{};
  bool is_size = false;    ///< A number of bytes, which may be typed with a unit.
  bool is_extent = false;  ///< A number, or a range of them that each step draws from.
  bool is_path = false;

  [[nodiscard]] bool accepts(const ParameterValue& value) const;
};

Parameter number(std::string key, std::int64_t default_value, std::int64_t lowest,
                 std::int64_t highest, std::string meaning);
Parameter byte_size(std::string key, std::int64_t default_value, std::string meaning);
Parameter choice(std::string key, std::vector<std::string> choices, std::string meaning,
                 std::size_t default_index = 0);

/// A value for each of a workload's parameters.
struct Arguments {
  ParameterValues values;
  /// The user's own table of the workload's `size_columns`, if there is one.
  std::shared_ptr<const Distribution> image_sizes{};

  [[nodiscard]] std::int64_t number(const std::string& key) const {
    return std::get<std::int64_t>(values.at(key));
  }
  [[nodiscard]] const std::string& word(const std::string& key) const {
    return std::get<std::string>(values.at(key));
  }
};

/// A user's own PyTorch script.
struct UserScript {
  std::vector<std::string> command;
  std::string digest;  ///< Of its files, which tells when it has been edited.
  bool is_confined = true;
  /// Runs it with these arguments. It is empty until there is a card to run it on.
  std::function<std::shared_ptr<const Recording>(const Arguments&)> record{};
};

struct Workload {
  std::string name;
  std::string family;
  std::string summary;
  std::vector<Parameter> parameters;
  /// Writes the forward pass, and adds whatever it draws to the inputs.
  std::function<void(Builder&, Inputs&, const Arguments&)> define;
  Framework framework = Framework::eager;
  std::string allocator = "pytorch";
  /// The parameter that bounds the side of an input, if there is one. 0 stands for no bound.
  std::string input_cap{};
  /// Whether `define` reads `Arguments::image_sizes`, and the table that it is then given.
  bool takes_image_sizes = false;
  std::shared_ptr<const Distribution> image_sizes{};
  std::vector<std::string> size_columns = {"width", "height"};  ///< Of that table.
  /// The layout that its maps have whatever the parameter says, if there is one.
  std::optional<Layout> layout{};

  // The rest is mostly for a workload that was read from a file.

  std::int64_t own_batch = 0;  ///< The batch that the file sets; 0 if it sets none.
  /// Where the file sets what advice may change: "subdivisions" gives "line 7".
  std::map<std::string, std::string> places{};
  /// What its user must know to trust the result, as sentences.
  std::vector<std::string> notes{};
  /// More of them, which depend on the arguments.
  std::function<std::vector<std::string>(const Arguments&)> notes_for{};
  /// Where the file leaves a doubt: the values that need more memory, for those that were not
  /// given.
  std::function<ParameterValues(const Arguments&)> cautious_defaults{};
  /// The percentage of memory to hold back, if the model is too rough for the usual headroom.
  std::function<std::optional<double>(const Arguments&)> headroom_for{};
  /// A parameter of two choices that the file cannot decide, and a sentence that says why. A note
  /// then gives the memory under each.
  std::optional<std::pair<std::string, std::string>> doubt{};
  std::optional<UserScript> script{};  ///< Takes the place of `define`.

  [[nodiscard]] Arguments defaults() const;
  [[nodiscard]] bool sizes_are_of_images() const { return size_columns.front() == "width"; }
};

}  // namespace oombench::inline workloads
