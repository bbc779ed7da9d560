#include "harness/cli/output.hpp"

#include <cstdio>
#include <cstdlib>

#include "harness/base/descriptor.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace oombench {
namespace {

/// Returns the end of a message: where the result now is, or nothing.
std::string rescue(const std::string& json) {
  constexpr std::string_view kExtension = ".json";
  std::error_code error;
  std::string file = std::filesystem::temp_directory_path(error) / "oombench-rescued-XXXXXX";
  file += kExtension;
  if (error || !Descriptor(::mkstemps(file.data(), kExtension.size())).is_open()) return "";
  try {
    write_file_whole(file, json);
    return "; it was saved as " + printable(file) + " instead";
  } catch (const Fault&) {
    std::filesystem::remove(file, error);
    return "";
  }
}

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Fault("cannot write to standard output: " + system_error_text());
  }
}

void save_or_rescue(const std::string& file, const std::string& json) {
  try {
    write_file_whole(file, json);
  } catch (const Fault& error) {
    throw Fault(error.what() + (is_stream(file) ? "" : rescue(json)));
  }
}

void write_each(const std::vector<std::function<void()>>& writes) {
  std::string failures;
  for (const auto& write : writes) {
    try {
      write();
    } catch (const Fault& error) {
      failures += (failures.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (!failures.empty()) throw Fault(failures);
}

void Output::add_options(Command& command) {
  command.flag("--json", json_, "Print the result document in place of the report");
  command.option("--out", "FILE", file_, "Also save the result document");
}

void Output::check() const {
  if (!file_ || lock_) return;
  require_writable(*file_, "--out");
  lock_ = std::make_shared<OutputLock>(*file_);
}

Output Output::for_card(std::size_t index) const {
  Output output = *this;
  output.one_line_ = true;
  output.lock_.reset();
  if (file_) {
    std::filesystem::path path = *file_;
    output.file_ = path.replace_filename(path.stem().string() + "-" + std::to_string(index) +
                                         path.extension().string());
  }
  return output;
}

void Output::deliver(const std::string& json, const std::string& text) const {
  write_each({[&] { save(json); }, [&] { show(json, text); }});
}

void Output::save(const std::string& json) const {
  if (file_) save_or_rescue(*file_, json);
}

void Output::show(const std::string& json, const std::string& text) const {
  std::string shown = json_ ? json : text;
  if (one_line_) {
    if (json_) std::erase(shown, '\n');
    shown += '\n';
  }

  print(shown);
}

}  // namespace oombench
