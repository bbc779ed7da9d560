#include "workloads/definition/workload.hpp"

#include <utility>

#include "workloads/graph/errors.hpp"
#include "workloads/graph/unroll.hpp"

namespace oombench {

namespace {

void read_eager_options(const Arguments& arguments, JobOptions& options) {
  options.zero_grad = arguments.word("zero_grad") == "keep" ? ZeroGrad::keep : ZeroGrad::none;
  options.layout = arguments.word("layout") == "nchw" ? Layout::nchw : Layout::channels_last;
  if (arguments.word("conv_search") == "benchmark")
    options.conv_search = WorkspacePolicy::benchmark;
  options.validation = {arguments.number("val_every"), arguments.number("val_batch"),
                        arguments.number("val_steps"), arguments.word("val_grad") == "true"};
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

JobOptions options_from(const Arguments& arguments, Framework framework) {
  JobOptions options = {
      .mode = arguments.word("mode") == "infer" ? Mode::infer : Mode::train,
      .optimizer = arguments.word("optimizer") == "adam" ? Optimizer::adam : Optimizer::sgd,
      .habits = {.epoch_steps = arguments.number("epoch_steps"),
                 .epoch_kept_bytes = arguments.number("epoch_keep"),
                 .outside_pool_bytes = arguments.number("outside_pool")}};
  switch (framework) {
    case Framework::eager: read_eager_options(arguments, options); break;
    case Framework::caffe: read_caffe_options(arguments, options); break;
    case Framework::darknet: options.conv_search = WorkspacePolicy::shared; break;
  }
  return options;
}

/// The two graphs share the weights that have one name.
void require_same_weights(const Job& job) {
  std::map<std::string, const Shape*> shapes;
  for (const Graph* graph : {&job.graph, &job.validation_graph}) {
    for (const TensorInfo& tensor : graph->tensors) {
      if (tensor.name.empty() ||
          *shapes.emplace(tensor.name, &tensor.shape).first->second == tensor.shape)
        continue;
      throw InvalidNetwork("the weight '" + tensor.name +
                           "' has one shape in training and another in testing");
    }
  }
}

}  // namespace

Parameter number(std::string key, std::int64_t default_value, std::int64_t lowest,
                 std::int64_t highest, std::string meaning) {
  return {std::move(key), std::move(meaning), default_value, lowest, highest};
}

Parameter byte_size(std::string key, std::int64_t default_value, std::string meaning) {
  return {std::move(key), std::move(meaning), default_value, 0, std::int64_t{1} << 40, {}, true};
}

Parameter choice(std::string key, std::vector<std::string> choices, std::string meaning,
                 std::size_t default_index) {
  ParameterValue chosen = choices.at(default_index);
  return {std::move(key), std::move(meaning), std::move(chosen), 0, 0, std::move(choices)};
}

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
  own = with_common_parameters(std::move(own), defaults);
  own.insert(
      own.end(),
      {choice("zero_grad", {"none", "keep"}, "drop the gradients each step, or zero them in place",
              static_cast<std::size_t>(defaults.zero_grad)),
       choice("layout", {"nchw", "channels_last"}, "memory format of maps and filters",
              static_cast<std::size_t>(defaults.layout)),
       choice("conv_search", {"heuristic", "benchmark"}, "how cuDNN's engines are chosen",
              static_cast<std::size_t>(defaults.conv_search)),
       number("ranks", 1, 1, 65536, "processes of DistributedDataParallel, each with a card"),
       byte_size("nccl_reserve", 512 << 20, "what NCCL holds on each rank's card; an assumption"),
       number("val_every", 0, 0, 1'000'000'000, "validate after this many steps; 0: never"),
       number("val_batch", 0, 0, 1 << 20, "the validation batch; 0: the training batch"),
       number("val_steps", 20, 1, 100'000, "batches in each validation"),
       choice("val_grad", {"false", "true"}, "validate without torch.no_grad()")});
  return own;
}

Arguments Workload::defaults() const {
  Arguments arguments;
  for (const Parameter& parameter : parameters) {
    arguments.values.emplace(parameter.key, parameter.default_value);
  }
  return arguments;
}

Job Workload::make_job(const Arguments& given, Precision precision) const {
  const Arguments arguments = {given.values, image_sizes};
  Job job;
  job.framework = framework;
  job.options = options_from(arguments, framework);
  job.options.precision = precision;
  Builder net(job.graph, job.options.mode == Mode::train);
  define(net, job.inputs, arguments);
  if (framework != Framework::eager && largest_batch(job) == 0)
    throw InvalidNetwork(std::string("one image is too large: ") + kIndexLimit);
  if (job.options.validation.every == 0) return job;

  Builder validated(job.validation_graph, false);
  define(validated, job.validation_inputs, arguments);
  require_same_weights(job);
  if (const auto largest = largest_validation_batch(job); job.options.validation.batch > largest) {
    throw InvalidNetwork("its validation batch can be at most " + std::to_string(largest));
  }
  return job;
}

}  // namespace oombench
