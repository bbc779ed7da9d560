#include "tests/support/jobs.hpp"

#include "harness/cli/cell_options.hpp"
#include "harness/engine/diagnosis/cause.hpp"
#include "harness/engine/search/cell.hpp"
#include "harness/engine/trial/trial.hpp"
#include "harness/readers/models/model_files.hpp"

namespace oombench::test {

using namespace engine;
using namespace readers;

DeviceSetup ideal_card(Bytes capacity) { return {find_card("ideal"), capacity}; }

TrialSpec spec_for(const std::string& workload, std::int64_t batch,
                   const std::vector<std::string>& parameters, const std::string& precision) {
  TrialSpec spec =
      cli::CellOptions{{workload}, parameters, {}, {precision}, "none"}.parse()[0].spec;
  spec.device = ideal_card();
  spec.batch = batch;
  spec.steps = 3;
  return spec;
}

TrialSpec spec_for(const std::function<Tensor(Builder&, Inputs&)>& network,
                   const JobOptions& options) {
  const auto job = std::make_shared<Job>();
  job->options = options;
  Builder net(job->graph, options.mode == Mode::train);
  net.set_results({network(net, job->inputs)});
  return {.job = job, .workspace = WorkspaceKind::none, .device = ideal_card(), .steps = 3};
}

std::vector<std::vector<std::string>> variants_of(const Workload& workload) {
  switch (workload.framework) {
    case Framework::darknet: return {{}, {"mode=infer"}, {"optimizer=adam", "multiscale=false"}};
    case Framework::caffe:
      return {{"test_batch=2"},
              {"mode=infer", "engine=cudnn"},
              {"caffe=2014", "optimizer=adam", "test_batch=2", "test_interval=2"},
              {"engine=cudnn", "test_batch=2"}};
    case Framework::eager:
    case Framework::recorded: break;
  }
  return {{},
          {"mode=infer"},
          {"optimizer=adam", "zero_grad=keep", "layout=channels_last"},
          {"optimizer=adamw", "checkpoint=true"},
          {"val_every=2", "val_steps=2", "val_grad=true"}};
}

Bytes peak_requested(const TrialSpec& spec) { return simulate(spec).peak_requested_bytes; }

Failure diagnosed_failure(const TrialSpec& spec) {
  return diagnose(spec, simulate(spec).failure.value(), Source::simulated, *make_workspace(spec));
}

}  // namespace oombench::test
