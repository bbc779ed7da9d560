#include "workloads/frameworks/job.hpp"

#include "workloads/frameworks/eager.hpp"
#include "workloads/frameworks/habits.hpp"
#include "workloads/frameworks/layered.hpp"
#include "workloads/graph/errors.hpp"
#include "workloads/graph/unroll.hpp"

namespace oombench {

namespace {

Program compile_network(const Job& job, std::int64_t batch) {
  switch (job.framework) {
    case Framework::eager: return compile_eager(job, batch);
    case Framework::darknet:
    case Framework::caffe: return compile_layered(job, batch);
  }
  throw InvalidNetwork("the job names no known framework");
}

}  // namespace

std::int64_t largest_batch(const Job& job) {
  if (job.framework == Framework::eager)
    return std::min(largest_batch(job.graph), largest_batch(job.validation_graph));
  return std::min(largest_batch(job.graph), largest_indexable_batch(job.graph, job.inputs));
}

std::int64_t largest_validation_batch(const Job& job) {
  if (job.framework == Framework::eager) return largest_batch(job.validation_graph);
  return largest_indexable_batch(job.validation_graph, job.validation_inputs);
}

Program compile(const Job& job, std::int64_t batch) {
  Program program = compile_network(job, batch);
  add_habits(program, job.options);
  return program;
}

}  // namespace oombench
