#pragma once

#include <set>

#include "workloads/frameworks/caffe/caffe.hpp"
#include "workloads/import/caffe/prototxt.hpp"

namespace oombench::inline workloads {

/// The layers that a net has in one state.
struct CaffeNet {
  /// An extent of 0 in a data layer's shape is one that only its database knows.
  std::vector<CaffeLayer> layers;
  std::int64_t batch = 0;
  std::string batch_place;  ///< "line 12", after the file's label if it has one.
  std::string label;
  std::set<std::string> unchecked_types;
  bool of_2014 = false;
  bool has_loss = false;
  bool has_rules = false;  ///< Some layer is left out of one phase.
};

/// `net` is `source.file()` or a part of it. `state` adds to the net's own. Throws InvalidNetwork.
CaffeNet read_caffe_net(const Prototxt& source, const prototxt::File& net, prototxt::Phase phase,
                        const prototxt::State& state);

}  // namespace oombench::inline workloads
