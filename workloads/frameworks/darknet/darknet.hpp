#pragma once

#include <vector>

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

/// A section of a Darknet .cfg file, as far as memory can tell.
struct DarknetLayer {
  enum class Type : std::uint8_t {
    convolutional,
    connected,
    local,
    maxpool,
    avgpool,
    shortcut,
    route,
    upsample,
    reorg,
    crop,
    dropout,
    batchnorm,
    normalization,
    softmax,
    cost,
    // Detectors end in one of these.
    yolo,
    region,
    detection,
  };

  Type type = Type::convolutional;
  std::int64_t filters = 1;  ///< Or a connected layer's outputs, or a detection layer's truths.
  int size = 1;
  int stride = 1;
  int padding = 0;  ///< On each side; but for a maxpool, on both together.
  int groups = 1;   ///< For a route, how many parts its channels are split into.
  bool batch_normalize = false;
  bool activated = false;
  std::vector<int> sources{};  ///< Of a route or a shortcut. Negative ones count back from here.
  int crop_height = 0;
  int crop_width = 0;
  bool keeps_activation_input = false;  ///< As the fork's mish and swish do.
  std::int64_t input_channels = 0;      ///< That a yolo or region layer needs; 0: unchecked.
  int line = 0;                         ///< Of its file.
};

struct DarknetNet {
  std::vector<DarknetLayer> layers;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 3;
  bool multiscale = false;  ///< random=1
  /// AlexeyAB's fork resizes a detector by up to `fork_scale` either way, in steps of `fork_step`.
  bool of_the_fork = false;
  double fork_scale = 1.4;
  std::int64_t fork_step = 32;
  /// The fork's convolutions keep only their output in inference, and with cuDNN no `x_norm`.
  enum class Buffers : std::uint8_t { pjreddies, forks, forks_with_cudnn };
  Buffers buffers = Buffers::pjreddies;

  [[nodiscard]] bool detects() const {
    return !layers.empty() && layers.back().type >= DarknetLayer::Type::yolo;
  }
};

/// Writes what pjreddie's Darknet does: every buffer of every layer is allocated as the net is
/// loaded, for inference too. A layer's name is its index, and `--batch` is the mini-batch.
void write_darknet(Builder& net, Inputs& inputs, const DarknetNet& model,
                   const Arguments& arguments);

/// `own`, then the parameters that every Darknet workload has.
std::vector<Parameter> with_darknet_parameters(std::vector<Parameter> own,
                                               std::int64_t full_batch = 64,
                                               Optimizer optimizer = Optimizer::sgd);

}  // namespace oombench::inline workloads
