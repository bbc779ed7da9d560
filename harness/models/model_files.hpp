#pragma once

#include <string>
#include <vector>

#include "workloads/definition/workload.hpp"

namespace oombench {

/// The workload of a Darknet, Caffe or ONNX file, told apart by its extension or else by its
/// content. Throws UsageError.
Workload read_model_file(const std::string& path);

/// The catalogue, and the model files among the `-w` options. With `sizes=FILE` among the `-p`
/// options, each workload that can is fed from that table. Every file is read once.
std::vector<Workload> workloads_for(const std::vector<std::string>& names,
                                    const std::vector<std::string>& parameters);

}  // namespace oombench
