#include "harness/readers/models/model_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/decoding/text_file.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/readers/models/image_sizes.hpp"
#include "workloads/core/definition/extents.hpp"
#include "workloads/core/graph/errors.hpp"
#include "workloads/import/caffe/caffe_prototxt.hpp"
#include "workloads/import/darknet/darknet_cfg.hpp"
#include "workloads/import/limits.hpp"
#include "workloads/import/onnx/onnx.hpp"
#include "workloads/networks/catalogue.hpp"

namespace oombench::readers {
namespace {

namespace fs = std::filesystem;

/// Caffe takes a solver's paths from where it is started, which is usually above the solver.
std::string open_net(const fs::path& solver, const fs::path& net) {
  std::vector<fs::path> candidates = {net};
  for (fs::path folder = fs::absolute(solver); folder.has_relative_path();)
    candidates.push_back((folder = folder.parent_path()) / net);
  candidates.push_back(solver.parent_path() / net.filename());
  for (const fs::path& candidate : candidates) {
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored))
      return read_text_file(candidate, kLargestTextModelBytes);
  }
  throw InvalidNetwork(
      fmt::format("its net {} was not found from here, beside the solver or above it; put it "
                  "there, or give the net itself",
                  in_quotes(net.string())));
}

bool starts_like_a_cfg(std::string_view text) {
  while ((text = trimmed(text)).starts_with('#') || text.starts_with(';'))
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  return text.starts_with('[');
}

Workload read_model(const std::string& path) {
  const std::string extension = lower_case(fs::path(path).extension().string());
  for (const char* weights :
       {".pt", ".pth", ".safetensors", ".ckpt", ".h5", ".weights", ".caffemodel"}) {
    if (extension == weights)
      throw InvalidNetwork(
          "that is a file of weights; give the .cfg or .prototxt, or an export to ONNX");
  }
  const bool is_text = extension == ".cfg" || extension == ".prototxt";
  std::string bytes = read_file(path, is_text ? kLargestTextModelBytes : kLargestOnnxModelBytes);
  if (bytes.empty()) throw InvalidNetwork("it is empty");
  // A model starts with the tag of its format's version, which no text does.
  if (extension == ".onnx" || (!is_text && bytes[0] == '\x08')) return read_onnx(path, bytes);
  if (std::ssize(bytes) > kLargestTextModelBytes)
    throw InvalidNetwork("it is not ONNX, and is larger than " +
                         format_bytes(kLargestTextModelBytes));

  const std::string text = decoded_text(bytes, path);
  if (text.find('\0') != std::string::npos)
    throw InvalidNetwork(
        "it is neither ONNX nor text in UTF-8, or in UTF-16 with a byte order mark");
  if (extension == ".cfg" || (!is_text && starts_like_a_cfg(text)))
    return read_darknet_cfg(path, text);
  return read_caffe_prototxt(path, text,
                             [&](const std::string& net) { return open_net(path, net); });
}

/// A word that could be a misspelt name is taken as one, so that the nearest is suggested.
bool names_a_file(const std::string& name) {
  std::error_code ignored;
  return name.find_first_of("./") != std::string::npos || fs::is_regular_file(name, ignored);
}

void feed_image_sizes(std::vector<Workload>& workloads, const std::string& path) {
  std::set<Names> kinds;
  for (const Workload& workload : workloads) {
    if (workload.takes_image_sizes) kinds.insert(workload.size_columns);
  }
  if (kinds.empty()) {
    throw UsageError(
        "-p sizes: no chosen workload takes images of any size. Darknet and Caffe scale each image "
        "to the net, and an ONNX export needs input_names=['x'], dynamic_axes={'x': {0: 'batch', "
        "2: 'height', 3: 'width'}}");
  }
  for (const SizeTableFile& table : read_size_tables(path, kinds)) {
    const auto sizes = std::make_shared<const Distribution>(table.sizes);
    for (Workload& workload : workloads) {
      if (!workload.takes_image_sizes || workload.size_columns != sizes->columns) continue;
      workload = with_image_sizes(workload, sizes);
      workload.notes.insert(workload.notes.end(), table.notes.begin(), table.notes.end());
    }
  }
}

}  // namespace

Workload read_model_file(const std::string& path) {
  try {
    return read_model(path);
  } catch (const InvalidNetwork& error) {
    throw UsageError(printable(path + ": " + error.what()));
  }
}

std::vector<Workload> workloads_for(const std::vector<std::string>& names,
                                    const std::optional<std::string>& image_sizes_file) {
  std::vector<std::string> known;
  for (const Workload& workload : catalogue()) known.push_back(workload.name);
  std::vector<Workload> workloads;
  std::set<std::string> taken;
  for (const std::string& name : names.empty() ? known : names) {
    if (!taken.insert(name).second) continue;
    const auto found = std::find(known.begin(), known.end(), name);
    if (found == known.end() && !names_a_file(name))
      throw UsageError(unknown_name("--workload", name, known));
    workloads.push_back(found == known.end() ? read_model_file(name)
                                             : catalogue()[found - known.begin()]);
  }
  if (image_sizes_file) feed_image_sizes(workloads, *image_sizes_file);
  return workloads;
}

}  // namespace oombench::readers
