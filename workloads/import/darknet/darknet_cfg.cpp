#include "workloads/import/darknet/darknet_cfg.hpp"

#include <algorithm>

#include "workloads/core/graph/errors.hpp"
#include "workloads/frameworks/darknet/darknet_sizes.hpp"
#include "workloads/import/darknet/cfg_layers.hpp"

namespace oombench::inline workloads {
namespace {

constexpr int kLargestSide = 1 << 16;

const CfgSection& net_section(const CfgFile& file) {
  if (file.sections.empty()) throw InvalidNetwork("it has no [net] section");
  const CfgSection& net = file.sections.front();
  if (net.name() != "net" && net.name() != "network") net.refuse("", "stands before [net]");
  if (file.sections.size() == 1) net.refuse("", "is followed by no layer");
  refuse_unmodelled(net, {"dynamic_minibatch"});
  if (net.word("time_steps", "1") != "1") refuse_unmodelled(net, {"time_steps"});
  return net;
}

/// A detector's last layer says whether the input is resized, and a classifier's [net] does.
DarknetNet read_net(const CfgFile& file) {
  const CfgSection& net = net_section(file);
  DarknetNet model{.height = net.integer("height", 0, 1, kLargestSide),
                   .width = net.integer("width", 0, 1, kLargestSide),
                   .channels = net.integer("channels", 0, 1, kLargestSide)};
  for (auto section = file.sections.begin() + 1; section != file.sections.end(); ++section)
    model.layers.push_back(read_cfg_layer(*section));
  const double random = (model.detects() ? file.sections.back() : net).real("random", 0, 8);
  model.multiscale = random != 0;
  if (random != 0 && random != 1) model.fork_scale = std::max(random, 1 / random);
  if (model.fork_scale > 8) file.sections.back().refuse("random", "must be from 0.125 to 8");
  model.fork_step = net.integer("resize_step", 32, 8, 1024);
  model.of_the_fork = std::any_of(file.sections.begin(), file.sections.end(), needs_the_fork) ||
                      (random != 0 && random != 1);
  return model;
}

std::vector<Parameter> cfg_parameters(const DarknetNet& model) {
  std::vector<Parameter> own = {
      number("width", model.width, 1, kLargestSide, "of the input as loaded"),
      number("height", model.height, 1, kLargestSide, "likewise"),
      choice("multiscale", {"true", "false"}, "random=1", model.multiscale ? 0 : 1),
      choice("darknet", {"pjreddie", "alexeyab"}, "whose sizes random=1 draws",
             model.of_the_fork ? 1 : 0)};
  if (model.of_the_fork)
    own.push_back(choice("cudnn", {"true", "false"}, "whether the fork was built with CUDNN=1"));
  return own;
}

DarknetNet as_chosen(DarknetNet model, const Arguments& arguments) {
  model.width = arguments.number("width");
  model.height = arguments.number("height");
  model.multiscale = arguments.word("multiscale") == "true";
  // A file that either Darknet could run keeps pjreddie's buffers, which are the larger.
  if (model.of_the_fork) {
    model.buffers = arguments.word("cudnn") == "true" ? DarknetNet::Buffers::forks_with_cudnn
                                                      : DarknetNet::Buffers::forks;
  }
  model.of_the_fork = arguments.word("darknet") == "alexeyab";
  return model;
}

/// Either Darknet could run most files. The one whose random=1 reaches the larger size is assumed.
ParameterValues cautious_darknet(DarknetNet model) {
  if (!model.multiscale || model.of_the_fork) return {};
  const auto largest_area = [&](bool of_the_fork) {
    model.of_the_fork = of_the_fork;
    std::int64_t area = 0;
    for (const auto& row : darknet_random_sizes(model).rows)
      area = std::max(area, row.values[0] * row.values[1]);
    return area;
  };
  try {
    if (largest_area(true) > largest_area(false)) return {{"darknet", "alexeyab"}};
  } catch (const InvalidNetwork&) {
    // It is refused, with its cell's settings, when the network is written.
  }
  return {};
}

std::vector<std::string> cfg_notes(const DarknetNet& model, const Arguments& arguments) {
  std::vector<std::string> notes;
  if (arguments.number("full_batch") == 1)
    notes.emplace_back(
        "It has batch=1, as for testing. To train with batch=64, give -p full_batch=64.");
  if (!model.of_the_fork && arguments.word("darknet") == "alexeyab" &&
      arguments.word("multiscale") == "true") {
    notes.emplace_back(
        "The file does not say which Darknet runs it. random=1 was taken as AlexeyAB's fork does, "
        "up to 1.4 times the width. pjreddie's goes from 320 to 608; for that, give -p "
        "darknet=pjreddie.");
  }
  if (model.of_the_fork) {
    notes.push_back(
        std::string("This is for AlexeyAB's fork. Its buffers were read from its source, and are "
                    "unchecked against a run, so leave more headroom.") +
        (arguments.word("cudnn") == "true" && arguments.word("mode") == "train"
             ? " A build without cuDNN keeps one more map a layer; for that, give -p cudnn=false."
             : ""));
  } else if (arguments.word("darknet") == "alexeyab") {
    notes.emplace_back(
        "The fork's own allocations are unchecked: the figures are those of pjreddie's Darknet, "
        "with the fork's sizes for random=1. Leave more headroom.");
  } else if (arguments.word("multiscale") == "true" && model.detects()) {
    notes.emplace_back(
        "random=1 was taken as pjreddie's Darknet does, from 320 to 608. AlexeyAB's fork goes up "
        "to 1.4 times the width; for that, give -p darknet=alexeyab.");
  }
  return notes;
}

}  // namespace

Workload read_darknet_cfg(const std::string& name, std::string_view text) {
  const CfgFile file = read_cfg_sections(text);
  const DarknetNet model = read_net(file);
  const CfgSection& net = file.sections.front();
  const int batch = net.integer("batch", 1, 1, 1 << 20);
  const int subdivisions = net.integer("subdivisions", 1, 1, 1 << 20);
  if (subdivisions > batch)
    net.refuse("subdivisions", "is more than batch=" + std::to_string(batch));

  const auto define = [model](Builder& builder, Inputs& inputs, const Arguments& arguments) {
    write_darknet(builder, inputs, as_chosen(model, arguments), arguments);
  };
  Workload workload{
      .name = name,
      .family = model.detects() ? "detection" : "conv",
      .summary = "a Darknet .cfg file",
      .parameters = with_darknet_parameters(cfg_parameters(model), batch,
                                            net.flag("adam") ? Optimizer::adam : Optimizer::sgd),
      .define = define,
      .framework = Framework::darknet,
      .allocator = "direct",
      .input_cap = "width",
      .own_batch = batch / subdivisions,
      .notes = file.notes,
      .notes_for = [model](const Arguments& arguments) { return cfg_notes(model, arguments); },
      .cautious_defaults =
          [model](const Arguments& arguments) {
            return cautious_darknet(as_chosen(model, arguments));
          }};
  for (const char* key : {"batch", "subdivisions"}) {
    workload.places[key] =
        (net.has(key) ? "line " : "below line ") + std::to_string(net.line_of(key));
  }

  return workload;
}

}  // namespace oombench::inline workloads
