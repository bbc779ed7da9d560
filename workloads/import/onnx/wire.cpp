#include "workloads/import/onnx/wire.hpp"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "workloads/import/limits.hpp"
#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr std::int64_t kMostFields = 2'000'000;
constexpr std::size_t kMostKeptBytes = std::size_t{64} << 20;
constexpr std::size_t kLongestField = 4096;
constexpr std::string_view kDamaged = "it is not an ONNX model, or is damaged or cut short";

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

void append_varint(std::string& out, std::uint32_t value) {
  std::array<std::uint8_t, 5> buffer{};
  out.append(buffer.data(), CodedOutputStream::WriteVarint32ToArray(value, buffer.data()));
}

/// Moves past a field's value, and returns the length of its content if it is delimited.
std::size_t skip_value(CodedInputStream& in, WireType type) {
  std::uint64_t number = 0;
  switch (type) {
    case WireType::varint: require(in.ReadVarint64(&number), kDamaged); return 0;
    case WireType::fixed64: require(in.Skip(8), kDamaged); return 0;
    case WireType::fixed32: require(in.Skip(4), kDamaged); return 0;
    case WireType::delimited:
      require(in.ReadVarint64(&number) && number <= std::uint64_t{kLargestOnnxModelBytes} &&
                  in.Skip(static_cast<int>(number)),
              kDamaged);
      return number;
  }
  refuse(kDamaged);
}

/// Copies a message's encoding, less undeclared fields and long data. Parsing alone would keep
/// both, and make an object of a hundred bytes for every two of a file full of empty nodes.
class Pruner {
 public:
  std::string pruned(std::string_view bytes, const Descriptor& message) {
    CodedInputStream in(static_cast<const std::uint8_t*>(static_cast<const void*>(bytes.data())),
                        static_cast<int>(bytes.size()));
    std::string out;
    for (std::size_t start = 0, end = 0; start < bytes.size(); start = end) {
      const std::uint32_t tag = in.ReadTag();
      require(tag >> 3U != 0, kDamaged);
      const auto type = static_cast<WireType>(tag & 7U);
      const std::size_t length = skip_value(in, type);
      end = in.CurrentPosition();
      count(1, 0);
      const FieldDescriptor* field = message.FindFieldByNumber(static_cast<int>(tag >> 3U));
      if (field == nullptr) continue;
      if (type == WireType::delimited && field->message_type() != nullptr) {
        const std::string inner =
            pruned(bytes.substr(end - length, length), *field->message_type());
        append_varint(out, tag);
        append_varint(out, inner.size());
        out += inner;
      } else if (length <= kLongestField) {
        count(field->is_packable() ? length / 8 : 0, end - start);
        out += bytes.substr(start, end - start);
      } else {
        require(field->is_packed() || field->name() == "raw_data" || field->name() == "value",
                "a name or an attribute in it is longer than 4,096 bytes");
      }
    }
    return out;
  }

 private:
  void count(std::size_t fields, std::size_t kept_bytes) {
    fields_ += static_cast<std::int64_t>(fields);
    kept_bytes_ += kept_bytes;
    require(fields_ <= kMostFields, "it has more than 2,000,000 fields");
    require(kept_bytes_ <= kMostKeptBytes, "its graph, without weights, is larger than 64 MiB");
  }

  std::int64_t fields_ = 0;
  std::size_t kept_bytes_ = 0;
};

}  // namespace

format::Model parse_without_weights(std::string_view bytes) {
  require(std::ssize(bytes) <= kLargestOnnxModelBytes,
          "it is larger than 2 GiB, which no ONNX file can be");
  format::Model model;
  require(model.ParseFromString(Pruner().pruned(bytes, *format::Model::descriptor())), kDamaged);
  require(model.has_graph(), "it holds no graph, so it is not an ONNX model or is cut short");
  return model;
}

}  // namespace oombench::onnx
