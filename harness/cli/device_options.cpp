#include "harness/cli/device_options.hpp"

#include "harness/base/decoding/text_file.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"

namespace oombench::cli {
namespace {

void add_worker_options(Command& command, DeviceOptions& options) {
  command.option("--timeout", "SECONDS", options.timeout,
                 "How long a real card may go without progress");
  command.option("--allow", "HAZARD", options.allow,
                 "Go on despite: display, integrated, wsl, mps, shared, drift or versions", true);
  command.option(
      "--libs-from", "PYTHON", options.libraries_from,
      "Take CUDA, cuDNN and cuBLAS from this Python's packages (default: $OOMBENCH_LIBS_FROM)");
  command.mark_rare({"--timeout", "--allow", "--libs-from"});
}

/// A built-in card, or else a profile file.
engine::CardProfile parse_profile(const std::string& name) {
  try {
    return engine::find_card(name);
  } catch (const UsageError& error) {
    if (name.find_first_of("/.") == std::string::npos && !is_there(name))
      throw UsageError(std::string("--device: ") + error.what());
  }
  return engine::parse_card(read_text_file(name, kMiB), name);
}

decltype(gpu::DeviceRequest::card) parse_card_choice(const std::string& device) {
  if (device == "auto") return gpu::DeviceRequest::FirstUsable{};
  if (device == "cuda:all") return gpu::DeviceRequest::AllCards{};
  if (device == "sim:all") throw UsageError("this command takes one card, and not sim:all");
  if (device.starts_with("sim:")) return parse_profile(device.substr(4));
  if (device.starts_with("cuda:GPU-") || device.starts_with("cuda:MIG-")) return device.substr(5);
  if (device.starts_with("cuda:"))
    return parse_integer(device.substr(5), "--device cuda:N (or cuda:GPU-...)", 0, 9999);
  Names known = {"auto", "cuda:0"};
  for (const engine::CardProfile& card : engine::built_in_cards())
    known.push_back("sim:" + card.name);
  throw UsageError(unknown_name("--device", device, known));
}

}  // namespace

void DeviceOptions::add_simulated_to(Command& command) {
  command.option("--capacity", "SIZE", capacity,
                 "Usable memory, such as 10GiB, in place of the card's; on a real card, a cap");
  command.option("--addresses", "ORDER", addresses,
                 "How a simulated card hands out addresses: descending, ascending or reusing");
  command.mark_rare({"--addresses"});
}

void DeviceOptions::add_to(Command& command) {
  command.option("-d,--device", "DEVICE", device,
                 std::string(device == "auto" ? "auto, " : "") +
                     "cuda:N, cuda:UUID, sim:CARD ('oombench list cards') or sim:FILE");
  add_settings_to(command);
}

void DeviceOptions::add_settings_to(Command& command) {
  add_simulated_to(command);
  command.option("--compute", "STEPS", compute,
                 "The steps that a real card computes: records (the first ones, and each with a "
                 "new peak), all or none");
  command.flag("--no-shortcuts", no_shortcuts, "Simulate even the steps that are known to repeat");
  command.mark_rare({"--compute", "--no-shortcuts"});
  add_worker_options(command, *this);
}

void DeviceOptions::add_real_to(Command& command) {
  command.option("-d,--device", "DEVICE", device, "cuda:N or cuda:UUID");
  command.option("--capacity", "SIZE", capacity, "Use no more of the card than this");
  add_worker_options(command, *this);
}

gpu::DeviceRequest DeviceOptions::parse() const {
  gpu::DeviceRequest request{
      .card = parse_card_choice(device),
      .name = device,
      .addresses = parse_name<engine::AddressOrder>(addresses, "--addresses"),
      .timeout_seconds = parse_integer(timeout, "--timeout", 1, 1'000'000),
      .compute = parse_name<engine::Compute>(compute, "--compute"),
      .shortcuts = !no_shortcuts};
  if (capacity) request.capacity_bytes = parse_size(*capacity, "--capacity");
  if (request.capacity_bytes == 0) throw UsageError("--capacity: it must be more than 0");
  for (const std::string& name : allow)
    request.allowed.push_back(parse_name<gpu::Hazard>(name, "--allow"));
  request.libraries_from = libraries_from ? libraries_from : variable("OOMBENCH_LIBS_FROM");
  if (request.libraries_from == "") request.libraries_from.reset();
  return request;
}

std::vector<gpu::DeviceRequest> DeviceOptions::parse_each(const Names& devices) const {
  std::vector<gpu::DeviceRequest> requests;
  DeviceOptions one = *this;
  const auto add = [&](const std::string& name) {
    one.device = name;
    requests.push_back(one.parse());
  };
  for (const std::string& name : devices.empty() ? Names{device} : devices) {
    if (name == "sim:all") {
      for (const engine::CardProfile& card : engine::cards_by_size()) add("sim:" + card.name);
    } else {
      add(name);
    }
  }
  return requests;
}

gpu::DeviceRequest DeviceOptions::parse_real() const {
  if (device.starts_with("sim:")) throw UsageError("--device: this command needs a real card");
  DeviceOptions real = *this;
  if (device == "auto") real.device = "cuda:0";
  return real.parse();
}

engine::Target open_and_announce(const gpu::DeviceRequest& request, int jobs) {
  engine::Target target = gpu::open_target(request, jobs);
  for (const std::string& notice : target.notices) tell(notice);
  return target;
}

}  // namespace oombench::cli
