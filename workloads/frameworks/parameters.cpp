#include "workloads/frameworks/parameters.hpp"

namespace oombench::inline workloads {

// Choices stand in the order of their enumerators.
std::vector<Parameter> with_common_parameters(std::vector<Parameter> own,
                                              const JobOptions& defaults) {
  own.insert(
      own.end(),
      {choice("mode", {"train", "infer"}, "training, or inference without gradients",
              static_cast<std::size_t>(defaults.mode)),
       choice("optimizer", {"sgd", "adam"}, "SGD with momentum, or Adam",
              static_cast<std::size_t>(defaults.optimizer)),
       number("epoch_steps", 0, 0, 1'000'000'000,
              "each step keeps a tensor until this many have passed; 0: none"),
       byte_size("epoch_keep", 4, "the size of that tensor"),
       byte_size("outside_pool", 0, "taken with cudaMalloc each step, as an extension may")});
  return own;
}

std::vector<Parameter> with_eager_parameters(std::vector<Parameter> own,
                                             const JobOptions& defaults) {
  own = with_common_parameters(std::move(own), {.mode = defaults.mode});
  *std::find_if(own.begin(), own.end(), [](const auto& each) { return each.key == "optimizer"; }) =
      choice("optimizer", {"sgd", "adam", "adamw"}, "SGD with momentum, Adam or AdamW",
             static_cast<std::size_t>(defaults.optimizer));
  own.insert(
      own.end(),
      {choice("zero_grad", {"none", "keep"}, "drop the gradients each step, or zero them in place",
              static_cast<std::size_t>(defaults.zero_grad)),
       choice("layout", {"nchw", "channels_last"}, "memory format of maps and filters",
              static_cast<std::size_t>(defaults.layout)),
       choice("conv_search", {"heuristic", "benchmark"}, "how cuDNN's engines are chosen",
              static_cast<std::size_t>(defaults.conv_search)),
       choice("checkpoint", {"false", "true"}, "run each block again in backward, to save memory"),
       byte_size("cublas_workspace", defaults.blas_workspace_bytes,
                 "as CUBLAS_WORKSPACE_CONFIG sets it; 0: PyTorch's default"),
       number("ranks", 1, 1, 65536, "processes of DistributedDataParallel, each with a card"),
       byte_size("nccl_reserve", 512 << 20, "what NCCL holds on each rank's card; an assumption"),
       number("val_every", 0, 0, 1'000'000'000, "validate after this many steps; 0: never"),
       number("val_batch", 0, 0, 1 << 20, "the validation batch; 0: the training batch"),
       number("val_steps", 20, 1, 100'000, "batches in each validation"),
       choice("val_grad", {"false", "true"}, "validate without torch.no_grad()")});
  return own;
}

JobOptions read_common_options(const Arguments& arguments) {
  return {.mode = arguments.word("mode") == "infer" ? Mode::infer : Mode::train,
          .optimizer = arguments.word("optimizer") == "adam" ? Optimizer::adam : Optimizer::sgd,
          .extras = {.epoch_steps = arguments.number("epoch_steps"),
                     .epoch_kept_bytes = arguments.number("epoch_keep"),
                     .outside_pool_bytes = arguments.number("outside_pool")}};
}

void read_eager_options(const Arguments& arguments, JobOptions& options) {
  if (arguments.word("optimizer") == "adamw") options.optimizer = Optimizer::adamw;
  options.zero_grad = arguments.word("zero_grad") == "keep" ? ZeroGrad::keep : ZeroGrad::none;
  options.layout = arguments.word("layout") == "nchw" ? Layout::nchw : Layout::channels_last;
  if (arguments.word("conv_search") == "benchmark")
    options.conv_search = WorkspacePolicy::benchmark;
  options.validation = {arguments.number("val_every"), arguments.number("val_batch"),
                        arguments.number("val_steps"), arguments.word("val_grad") == "true"};
  options.blas_workspace_bytes = arguments.number("cublas_workspace");
  options.ranks = arguments.number("ranks");
  options.nccl_reserve_bytes = arguments.number("nccl_reserve");
}

void read_caffe_options(const Arguments& arguments, JobOptions& options) {
  options.conv_search = arguments.word("engine") == "cudnn" ? WorkspacePolicy::per_layer
                                                            : WorkspacePolicy::column_buffer;
  if (options.mode == Mode::infer) return;
  options.validation = {.every = arguments.number("test_interval"),
                        .batch = arguments.number("test_batch"),
                        .also_at_start = arguments.word("caffe") == "1.0" &&
                                         arguments.word("test_initialization") == "true"};
}

void read_darknet_options(const Arguments& /*arguments*/, JobOptions& options) {
  options.conv_search = WorkspacePolicy::shared;
}

}  // namespace oombench::inline workloads
