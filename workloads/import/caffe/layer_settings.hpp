#pragma once

#include "workloads/frameworks/caffe/caffe.hpp"
#include "workloads/import/caffe/caffe.pb.h"

namespace oombench::inline workloads {

struct LayerAndBatch {
  CaffeLayer layer;
  std::int64_t batch = 0;  ///< Of a data or input layer.
};

/// Whether oombench models that type with no recorded run to check it against.
bool is_unchecked_type(const std::string& type);

/// One layer; but an Input layer gives one for each top. Throws InvalidNetwork for a type or a
/// setting whose memory is not modelled.
std::vector<LayerAndBatch> read_caffe_layer(const prototxt::Layer& layer);

}  // namespace oombench::inline workloads
