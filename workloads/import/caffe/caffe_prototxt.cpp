#include "workloads/import/caffe/caffe_prototxt.hpp"

#include <algorithm>
#include <map>

#include "workloads/core/definition/missing_size.hpp"
#include "workloads/core/graph/errors.hpp"
#include "workloads/import/caffe/net.hpp"

namespace oombench::inline workloads {
namespace {

struct CaffeModel {
  CaffeNet training;
  std::optional<CaffeNet> test;
  CaffeDefaults defaults;
  std::vector<std::string> notes;
};

CaffeModel read_lone_net(const Prototxt& source) {
  const auto in_phase = [&](prototxt::Phase phase) {
    return read_caffe_net(source, source.file(), phase, {});
  };
  CaffeModel model{in_phase(prototxt::TRAIN)};
  if (!model.training.has_loss) {
    model.training = in_phase(prototxt::TEST);
    model.defaults.mode = Mode::infer;
    model.notes.emplace_back(
        "The net has no loss, so it is run for inference. -p mode=train adds gradients and a "
        "solver.");
  } else if (model.training.has_rules) {
    model.test = in_phase(prototxt::TEST);
    model.notes.emplace_back(
        "Without its solver, the net is taken to train with SGD and to test every 1,000 steps.");
  } else {
    model.notes.emplace_back(
        "The net has no TEST phase. If it has a test net, give the solver: both stay on the card.");
  }
  return model;
}

CaffeNet read_named_net(const std::string& path, const NetOpener& open, prototxt::Phase phase,
                        const prototxt::State& state) {
  const Prototxt source(path, open(path));
  return read_caffe_net(source, source.file(), phase, state);
}

std::optional<CaffeNet> read_test_net(const Prototxt& source, const NetOpener& open) {
  const prototxt::File& solver = source.file();
  if (solver.test_iter_size() > 1 || solver.test_net_size() + solver.test_net_param_size() > 1)
    source.refuse(source.line_of(solver, "test_iter"), "oombench does not model several test nets");
  const prototxt::State state =
      solver.test_state().empty() ? prototxt::State() : solver.test_state(0);
  if (!solver.test_net().empty())
    return read_named_net(solver.test_net(0), open, prototxt::TEST, state);
  if (!solver.test_net_param().empty())
    return read_caffe_net(source, solver.test_net_param(0), prototxt::TEST, state);
  if (solver.test_iter().empty()) return std::nullopt;
  if (solver.has_net()) return read_named_net(solver.net(), open, prototxt::TEST, state);
  if (solver.has_net_param())
    return read_caffe_net(source, solver.net_param(), prototxt::TEST, state);
  return std::nullopt;
}

/// Adam and AdaDelta keep two tensors for each weight, and the others one.
Optimizer optimizer_of(const Prototxt& source) {
  const prototxt::File& solver = source.file();
  std::string type =
      solver.has_type() ? solver.type() : File_OldSolverType_Name(solver.solver_type());
  for (char& c : type) c = std::toupper(c, std::locale::classic());
  prototxt::File::OldSolverType known{};
  if (!File_OldSolverType_Parse(type, &known))
    source.refuse(source.line_of(solver, "type"), "that is not a solver type that oombench knows");
  return known >= prototxt::File::ADADELTA ? Optimizer::adam : Optimizer::sgd;
}

CaffeModel read_solver(const Prototxt& source, const NetOpener& open) {
  const prototxt::File& solver = source.file();
  const bool is_inline = solver.has_net_param() || solver.has_train_net_param();
  if (!is_inline) source.refuse_unknown_fields();
  CaffeModel model{is_inline ? read_caffe_net(source,
                                              solver.has_net_param() ? solver.net_param()
                                                                     : solver.train_net_param(),
                                              prototxt::TRAIN, solver.train_state())
                             : read_named_net(solver.has_net() ? solver.net() : solver.train_net(),
                                              open, prototxt::TRAIN, solver.train_state()),
                   read_test_net(source, open)};
  model.defaults.test_interval = std::clamp(solver.test_interval(), 0, 1'000'000'000);
  model.defaults.test_initialization = solver.test_initialization();
  model.defaults.optimizer = optimizer_of(source);
  if (solver.regularization_type() == "L1")
    source.refuse(source.line_of(solver, "regularization_type"),
                  "oombench does not model L1 decay, which keeps another copy of the weights");
  return model;
}

/// The first convolution whose bottom has no height and width, if there is one.
const CaffeLayer* convolution_on_a_vector(const CaffeNet& net) {
  using enum CaffeLayer::Type;
  std::map<std::string, bool> is_vector;
  for (const CaffeLayer& layer : net.layers) {
    const bool reads_one = !layer.bottoms.empty() && is_vector[layer.bottoms[0]];
    if (layer.type == convolution && reads_one) return &layer;
    for (const std::string& top : layer.tops) {
      is_vector[top] = (reads_one && layer.type != reshape) || layer.type == flatten ||
                       (layer.type == inner_product && !net.of_2014) ||
                       layer.sample_shape.size() == 1;
    }
  }
  return nullptr;
}

void add_notes_on_layers(CaffeModel& model) {
  if (const CaffeLayer* layer = convolution_on_a_vector(model.training)) {
    model.notes.push_back("The convolution '" + layer->name.substr(0, 60) +
                          "' is fed a blob of two axes. Caffe's own engine runs that, but cuDNN "
                          "refuses it.");
  }
  std::set<std::string> types = model.training.unchecked_types;
  if (model.test)
    types.insert(model.test->unchecked_types.begin(), model.test->unchecked_types.end());
  std::string names;
  for (const std::string& type : types) names += (names.empty() ? "" : ", ") + type;
  if (!names.empty()) {
    model.notes.push_back("These layers are unchecked, since no run of them was recorded: " +
                          names + ". Leave more headroom.");
  }
}

/// Fills in what only the database knows.
std::vector<CaffeLayer> with_image_shape(const CaffeNet& net, const Arguments& arguments) {
  const std::array<const char*, 3> keys = {"channels", "height", "width"};
  std::vector<CaffeLayer> layers = net.layers;
  for (CaffeLayer& layer : layers) {
    if (layer.sample_shape.size() != keys.size()) continue;
    for (std::size_t axis = 0; axis < keys.size(); ++axis) {
      std::int64_t& extent = layer.sample_shape[axis];
      if (const std::int64_t given = arguments.number(keys.at(axis)); given > 0) extent = given;
      if (extent == 0 && axis == 0) extent = 3;
      if (extent > 0) continue;
      throw MissingSize((net.label.empty() ? "" : net.label + ": ") + "line " +
                        std::to_string(layer.line) + ": layer '" + layer.name +
                        "' has no crop_size, so only its data knows the size of an image; give -p "
                        "height=N -p width=N");
    }
  }
  return layers;
}

}  // namespace

Workload read_caffe_prototxt(const std::string& name, std::string_view text,
                             const NetOpener& open) {
  const Prototxt source("", text);
  const prototxt::File& file = source.file();
  const bool is_solver =
      file.has_net() || file.has_train_net() || file.has_net_param() || file.has_train_net_param();
  CaffeModel model = is_solver ? read_solver(source, open) : read_lone_net(source);
  model.defaults.of_2014 = model.training.of_2014;
  model.defaults.test_batch = model.test.value_or(model.training).batch;
  if (!model.test) model.defaults.test_interval = 0;
  add_notes_on_layers(model);

  const auto define = [model](Builder& builder, Inputs& /*inputs*/, const Arguments& arguments) {
    const CaffeNet& net = builder.training() || !model.test ? model.training : *model.test;
    const std::vector<CaffeLayer> layers = with_image_shape(net, arguments);
    try {
      write_caffe(builder, layers, arguments);
    } catch (const InvalidNetwork& error) {
      throw InvalidNetwork((net.label.empty() ? "" : net.label + ": ") + error.what());
    }
  };
  const auto side = [](const char* key, const char* meaning) {
    return number(key, 0, 0, 1 << 16, meaning);
  };
  Workload workload{
      .name = name,
      .family = "conv",
      .summary = "a Caffe .prototxt file",
      .parameters = with_caffe_parameters(
          {side("height", "of an image as the net gets it; 0: as the file says"),
           side("width", "likewise"), side("channels", "likewise; 3 where the file does not say")},
          model.defaults),
      .define = define,
      .framework = Framework::caffe,
      .allocator = "direct",
      .own_batch = model.training.batch,
      .places = {{"TRAIN", model.training.batch_place}},
      .notes = model.notes};
  if (model.test) workload.places["TEST"] = model.test->batch_place;
  if (file.iter_size() > 1) {
    workload.parameters.push_back(
        number("iter_size", std::min(file.iter_size(), 1 << 20), 1, 1 << 20,
               "the solver's batches for each update; it costs no memory"));
  }
  return workload;
}

}  // namespace oombench::inline workloads
