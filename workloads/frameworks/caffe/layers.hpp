#pragma once

#include <map>

#include "workloads/frameworks/caffe/caffe.hpp"
#include "workloads/frameworks/layered/passes.hpp"

// What each type of Caffe layer allocates and runs. caffe.cpp joins the layers into a net.

namespace oombench::inline workloads {

/// What the layers of one net share.
struct CaffeNetState {
  Builder& net;
  Passes passes;
  bool of_2014;
  bool cudnn;
  std::vector<std::pair<std::string, Blob>> weights{};  ///< Each with the name of its layer.
  std::map<std::string, int> weight_counts{};
};

/// The top of a layer that has one. Throws InvalidNetwork where Caffe would refuse the layer.
Blob write_caffe_layer(CaffeNetState& state, const CaffeLayer& layer,
                       const std::vector<Blob>& bottoms);

/// The tops of a Slice layer. Throws likewise.
std::vector<Blob> write_caffe_slice(CaffeNetState& state, const CaffeLayer& layer, const Blob& x);

}  // namespace oombench::inline workloads
