#include "tests/fuzz/model.hpp"
#include "workloads/import/caffe/caffe_prototxt.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // A solver is handed its own second half as its net.
  const auto open = [&](const std::string& /*path*/) { return std::string(text.substr(size / 2)); };
  oombench::test::read_and_compile(
      [&] { return oombench::read_caffe_prototxt("fuzz", text, open); });
  return 0;
}
