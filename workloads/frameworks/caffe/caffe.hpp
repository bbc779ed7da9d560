#pragma once

#include <string>
#include <vector>

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

/// A layer of a Caffe net, as far as memory can tell.
struct CaffeLayer {
  enum class Type : std::uint8_t {
    data,   ///< Tops: images, and labels if there are two.
    input,  ///< The same, without prefetching.
    convolution,
    deconvolution,
    inner_product,
    max_pooling,
    average_pooling,
    padding,
    lrn,
    spatial_lrn,  ///< Within a channel.
    activation,   ///< Any function of one element.
    dropout,
    batch_norm,
    scale,  ///< A PReLU owns the same buffers, without a bias.

    eltwise,
    concat,
    flatten,
    reshape,
    permute,
    crop,
    slice,
    split,
    softmax,
    softmax_loss,
    plain_loss,  ///< Keeps one map of the size of its input.
    accuracy,    ///< Runs on the host.

    // Of SSD.
    normalize,
    prior_box,
    multibox_loss,
    detection_output,
  };

  Type type = Type::activation;
  std::string name;
  std::vector<std::string> bottoms{};
  std::vector<std::string> tops{};  ///< One named like its bottom works in place.
  std::int64_t outputs = 0;         ///< Or a prior box layer's boxes at each place.
  Window window{};
  bool bias = true;
  bool global_pooling = false;
  std::vector<std::int64_t> sample_shape{};  ///< Of a data layer's first top, without the batch.
  int prefetched_batches = 4;
  int axis = 1;  ///< Along which it works, or the first of those.
  /// A reshape's extents, a permutation's order, a crop's offsets or the points of a slice.
  std::vector<std::int64_t> figures{};
  bool keeps_indices = false;    ///< An eltwise maximum.
  bool uses_own_engine = false;  ///< Even in a build with cuDNN.
  int line = 0;                  ///< Of its file.
};

/// Writes what Caffe does: each buffer is allocated at its first use on the card, and kept. The
/// builder says whether this is the training net or the test net.
void write_caffe(Builder& net, const std::vector<CaffeLayer>& layers, const Arguments& arguments);

struct CaffeDefaults {
  std::int64_t test_batch = 50;
  std::int64_t test_interval = 1000;
  bool test_initialization = true;
  bool of_2014 = false;
  Optimizer optimizer = Optimizer::sgd;
  Mode mode = Mode::train;
};

/// `own`, then the parameters that every Caffe workload has.
std::vector<Parameter> with_caffe_parameters(std::vector<Parameter> own,
                                             const CaffeDefaults& defaults = {});

}  // namespace oombench::inline workloads
