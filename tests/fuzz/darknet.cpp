#include "tests/fuzz/model.hpp"
#include "workloads/import/darknet/darknet_cfg.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  oombench::test::read_and_compile([&] { return oombench::read_darknet_cfg("fuzz", text); });
  return 0;
}
