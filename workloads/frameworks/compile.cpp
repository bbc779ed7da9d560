#include "workloads/frameworks/compile.hpp"

#include <algorithm>

#include "workloads/core/graph/errors.hpp"
#include "workloads/core/graph/unroll.hpp"
#include "workloads/frameworks/extra_allocations.hpp"
#include "workloads/frameworks/layered/lowering.hpp"
#include "workloads/frameworks/parameters.hpp"
#include "workloads/frameworks/recorded/recorded.hpp"

namespace oombench::inline workloads {
namespace {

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

std::int64_t largest_validation_batch(const Job& job) {
  return traits_of(job.framework).counts_elements_in_int
             ? largest_indexable_batch(job.validation_graph, job.validation_inputs)
             : largest_batch(job.validation_graph);
}

/// Networks always mark their blocks. Only a graph that is to be checkpointed keeps the marks.
void set_checkpointing(Graph& graph, bool is_wanted) {
  const auto is_in_a_block = [](const Node& node) { return node.block != 0; };
  if (is_wanted && std::none_of(graph.nodes.begin(), graph.nodes.end(), is_in_a_block)) {
    throw InvalidNetwork(
        "checkpoint=true needs blocks, which a model file does not mark; to measure your own "
        "checkpointing, run your script: oombench run -- python train.py --batch-size {batch}");
  }
  for (Node& node : graph.nodes) node.block = is_wanted ? node.block : 0;
}

}  // namespace

Job make_job(const Workload& workload, const ParameterValues& values, Precision precision) {
  const FrameworkTraits& traits = traits_of(workload.framework);
  const Arguments arguments = {values, workload.image_sizes};
  if (const auto& script = workload.script)
    return recorded_job(script->record ? script->record(arguments) : std::make_shared<Recording>());
  Job job{.framework = workload.framework, .options = read_common_options(arguments)};
  traits.read_options(arguments, job.options);
  job.options.precision = precision;
  job.options.layout = workload.layout.value_or(job.options.layout);
  Builder net(job.graph, job.options.mode == Mode::train);
  workload.define(net, job.inputs, arguments);
  set_checkpointing(job.graph, net.training() && values.contains("checkpoint") &&
                                   arguments.word("checkpoint") == "true");
  if (traits.counts_elements_in_int && largest_batch(job) == 0)
    throw InvalidNetwork(std::string("one image is too large: ") + kIndexLimit);
  if (job.options.validation.every == 0) return job;

  Builder validated(job.validation_graph, false);
  workload.define(validated, job.validation_inputs, arguments);
  set_checkpointing(job.validation_graph, false);
  require_same_weights(job);
  if (const auto largest = largest_validation_batch(job); job.options.validation.batch > largest)
    throw InvalidNetwork("its validation batch can be at most " + std::to_string(largest));
  return job;
}

std::int64_t largest_batch(const Job& job) {
  if (job.recording) return job.recording->largest_batch;
  return std::min(largest_batch(job.graph), traits_of(job.framework).counts_elements_in_int
                                                ? largest_indexable_batch(job.graph, job.inputs)
                                                : largest_batch(job.validation_graph));
}

Program compile(const Job& job, std::int64_t batch) {
  Program program = traits_of(job.framework).compile(job, batch);
  add_extra_allocations(program, job.options);
  return program;
}

}  // namespace oombench::inline workloads
