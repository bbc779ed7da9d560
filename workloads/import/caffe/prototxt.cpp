#include "workloads/import/caffe/prototxt.hpp"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <optional>

#include "workloads/core/graph/errors.hpp"
#include "workloads/import/limits.hpp"

namespace oombench::inline workloads {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;

/// Keeps the first error, and the first unknown field that could matter.
class Prototxt::Collector final : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int /*column*/, const std::string& text) override { fail(line, text); }
  void AddWarning(int line, int /*column*/, const std::string& text) override { warn(line, text); }
#else
  void RecordError(int line, int /*column*/, absl::string_view text) override {
    fail(line, std::string(text));
  }
  void RecordWarning(int line, int /*column*/, absl::string_view text) override {
    warn(line, std::string(text));
  }
#endif

  std::optional<Problem> error;
  std::vector<Problem> unknown_fields;

 private:
  void fail(int line, const std::string& text) {
    constexpr std::size_t kLongest = 200;
    if (!error) error = {line + 1, text.substr(0, kLongest)};
  }

  /// `text` ends: "TYPE" has no field named "FIELD".
  void warn(int line, const std::string& text) {
    const std::size_t end = text.rfind('"');
    const std::size_t start = text.rfind('"', end - 1) + 1;
    const std::string field = text.substr(start, std::min<std::size_t>(end - start, 60));
    const auto is_in = [&](const char* type) { return text.find(type) != std::string::npos; };
    if (is_in(".Irrelevant\"") || !unknown_fields.empty()) return;
    if (is_in(".File\"") && is_solver_setting(field)) return;
    unknown_fields.push_back({line + 1, "oombench does not know the field '" + field + "'"});
  }

  /// Those that cost no memory.
  static bool is_solver_setting(const std::string& field) {
    static const std::string kSettings =
        " average_loss base_lr clip_gradients delta device_id display eval_type ap_version gamma"
        " show_per_class_result layer_wise_reduce lr_policy max_iter momentum momentum2 power "
        "random_seed"
        " rms_decay snapshot snapshot_after_train snapshot_diff snapshot_format snapshot_prefix"
        " solver_mode stepsize stepvalue test_compute_loss weight_decay weights ";
    return kSettings.find(" " + field + " ") != std::string::npos;
  }
};

class Prototxt::Indexer {
 public:
  static void index(Prototxt& into, const Message& message, const TextFormat::ParseInfoTree& tree) {
    const auto& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      const int first = field->is_repeated() ? 0 : -1;
      into.lines_[&message].of_fields[std::string(field->name())] =
          tree.GetLocation(field, first).line + 1;
      if (field->message_type() == nullptr) continue;
      const int end = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
      for (int i = first; i < end; ++i) {
        const Message& part = i < 0 ? reflection.GetMessage(message, field)
                                    : reflection.GetRepeatedMessage(message, field, i);
        into.lines_[&part].own = tree.GetLocation(field, i).line + 1;
        if (const auto* branch = tree.GetTreeForNested(field, i)) index(into, part, *branch);
      }
    }
  }
};

Prototxt::Prototxt(std::string label, std::string_view text) : label_(std::move(label)) {
  // Each message costs some hundred bytes, however short its text.
  constexpr std::int64_t kMostMessages = std::int64_t{20} * kMostModelLayers;
  if (std::count(text.begin(), text.end(), '{') + std::count(text.begin(), text.end(), '<') >
      kMostMessages)
    refuse(0, "it has more than " + std::to_string(kMostMessages) + " blocks");
  Collector collector;
  TextFormat::ParseInfoTree tree;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&collector);
  parser.WriteLocationsTo(&tree);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kDeepestModelNesting);
  // To protobuf, only a line feed ends a comment.
  std::string lines(text);
  if (lines.find('\n') == std::string::npos) std::replace(lines.begin(), lines.end(), '\r', '\n');
  const bool parsed = parser.ParseFromString(lines, &file_);
  if (collector.error) refuse(collector.error->line, collector.error->text);
  if (!parsed) refuse(0, "it is not in protobuf's text format");
  unknown_fields_ = collector.unknown_fields;
  Indexer::index(*this, file_, tree);
}

int Prototxt::line_of(const Message& message, const std::string& field) const {
  const auto lines = lines_.find(&message);
  if (lines == lines_.end()) return 0;
  const auto found = lines->second.of_fields.find(field);
  return found == lines->second.of_fields.end() ? lines->second.own : found->second;
}

void Prototxt::refuse(int line, const std::string& problem) const {
  throw InvalidNetwork((label_.empty() ? "" : label_ + ": ") +
                       invalid_at_line(line, problem).what());
}

void Prototxt::refuse_unknown_fields() const {
  if (!unknown_fields_.empty()) refuse(unknown_fields_[0].line, unknown_fields_[0].text);
}

}  // namespace oombench::inline workloads
