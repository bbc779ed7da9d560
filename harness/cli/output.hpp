#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/output_lock.hpp"
#include "harness/cli/command.hpp"
#include "harness/report/terminal.hpp"

namespace oombench {

/// Writes to standard output. Throws Fault if it cannot.
void print(const std::string& text);

/// Writes a document whole. If that fails, saves it in the temporary folder, and throws a Fault
/// that says where.
void save_or_rescue(const std::string& file, const std::string& json);

/// Makes each write, though an earlier one failed. Then throws one Fault for all that did.
void write_each(const std::vector<std::function<void()>>& writes);

/// Where a command's result goes.
class Output {
 public:
  void add_options(Command& command);

  /// Call before the work starts, so that a bad path costs nothing. From then on the file is closed
  /// to other runs. Throws as `require_writable` and `OutputLock` do.
  void check() const;
  [[nodiscard]] const std::optional<std::string>& file() const { return file_; }
  [[nodiscard]] bool wants_document() const { return json_ || file_; }

  /// Whichever of the file and standard output fails, the other still gets the result.
  template <typename Document>
  void deliver(const Document& document) const {
    deliver(to_json_text(document), to_terminal_text(document));
  }
  void deliver(const std::string& json, const std::string& text) const;

  /// The halves of `deliver`. Each throws Fault.
  void save(const std::string& json) const;
  void show(const std::string& json, const std::string& text) const;

  /// For one of several cards: the file gets `-index` before its extension, and the document is
  /// printed on one line.
  [[nodiscard]] Output for_card(std::size_t index) const;

 private:
  bool json_ = false;
  bool one_line_ = false;
  std::optional<std::string> file_;
  mutable std::shared_ptr<OutputLock> lock_;
};

}  // namespace oombench
