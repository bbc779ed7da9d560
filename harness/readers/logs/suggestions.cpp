#include "harness/readers/logs/suggestions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace oombench::readers {
namespace {

using Suggestions = std::vector<Suggestion>;

constexpr const char* kListProcesses =
    "nvidia-smi --query-compute-apps=pid,process_name,used_memory --format=csv";

/// One framework's names for the same few remedies. Empty where it has none.
struct Terms {
  std::string_view need_less;
  std::string_view in_validation;
  std::string_view defragment;
  std::string_view raise_limit;
  std::string_view leave_room;  ///< For libraries that allocate outside the pool.
  std::string_view model_file;  ///< As an example for `oombench run -w`.
  std::string_view rebuild = "Install or compile a build";
};

Terms terms_of(std::optional<LogFramework> framework) {
  if (!framework) return {.need_less = "Lower the batch size or the input size."};
  switch (*framework) {
    case LogFramework::pytorch:
      return {
          "Lower batch_size, and accumulate gradients to keep the effective batch. torch.autocast "
          "and torch.utils.checkpoint shrink the activations.",
          "Evaluate under torch.no_grad(), which model.eval() does not imply, and lower the "
          "validation loader's batch_size.",
          "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True (before PyTorch 2.1, "
          "max_split_size_mb:128).",
          "Raise or remove torch.cuda.set_per_process_memory_fraction().",
          "cuBLAS and cuDNN allocate outside PyTorch's pool. Run one small step before filling the "
          "card, or call torch.cuda.empty_cache() first.",
          ""};
    case LogFramework::tensorflow:
      return {
          "Lower batch_size, or call tf.keras.mixed_precision.set_global_policy('mixed_float16'). "
          "Feed large arrays through tf.data, so that they are not copied to the card whole.",
          "Lower validation_batch_size, or the batch_size of evaluate().",
          "Set TF_GPU_ALLOCATOR=cuda_malloc_async, and pad inputs to a few fixed shapes.",
          "If the card is idle, raise memory_limit or per_process_gpu_memory_fraction.",
          "TensorFlow takes nearly the whole card at the start, and cuDNN and cuBLAS allocate "
          "outside that. Set TF_FORCE_GPU_ALLOW_GROWTH=true.",
          ""};
    case LogFramework::jax:
      return {
          "Lower the batch size, wrap large blocks in jax.checkpoint, or pass donate_argnums to "
          "jax.jit. JAX uses 75% of the card unless XLA_PYTHON_CLIENT_MEM_FRACTION says more.",
          "",
          "Leave XLA_PYTHON_CLIENT_PREALLOCATE on, and pad inputs to a few fixed shapes. "
          "XLA_PYTHON_CLIENT_ALLOCATOR=platform does without a pool, and is slow.",
          "If the card is idle, raise XLA_PYTHON_CLIENT_MEM_FRACTION.",
          "cuDNN and cuBLAS allocate outside JAX's pool. Lower XLA_PYTHON_CLIENT_MEM_FRACTION.",
          ""};
    case LogFramework::caffe:
      return {
          .need_less =
              "Lower batch_size in the data layers of both phases, TRAIN and TEST: the two nets "
              "share the card. Raise iter_size in the solver to keep the effective batch.",
          .in_validation =
              "Lower batch_size in the data layer with phase: TEST, and raise test_iter in the "
              "solver by the same factor.",
          .model_file = "solver.prototxt",
          .rebuild = "Set CUDA_ARCH in Makefile.config and rebuild"};
    case LogFramework::darknet:
      return {
          .need_less =
              "Raise subdivisions in [net]: memory follows batch / subdivisions, so lowering it "
              "makes things worse. When it equals batch, lower width and height.",
          .in_validation = "Train without -map, and run 'darknet detector map' afterwards.",
          .model_file = "yolo.cfg",
          .rebuild = "Set ARCH in the Makefile and rebuild"};
    case LogFramework::onnxruntime:
      return {.need_less =
                  "Lower the batch or the input size. In the CUDA provider's options, set "
                  "arena_extend_strategy=kSameAsRequested and cudnn_conv_use_max_workspace=0.",
              .raise_limit = "Raise or remove gpu_mem_limit in the CUDA provider's options.",
              .model_file = "model.onnx -p mode=infer"};
  }
  return {};
}

void offer(Suggestions& all, std::string_view text) {
  if (!text.empty()) all.push_back({std::string(text), std::nullopt});
}

/// Darknet says how many images it holds at once, so the line to change can be given exactly.
std::string subdivisions_advice(Bytes mini_batch, Bytes batch) {
  if (mini_batch <= 1) {
    return "The card holds one image at a time already, so subdivisions cannot help. Lower width "
           "and height in [net], in steps of 32.";
  }
  return fmt::format(
      "Set subdivisions={} in [net], and leave batch={}. Memory follows batch / subdivisions, "
      "which is {} now.",
      batch / std::gcd(batch, mini_batch / 2), batch, mini_batch);
}

void offer_to_need_less(Suggestions& all, const LogEvidence& log, const Terms& terms) {
  if (log.activity == Clue::validating && !terms.in_validation.empty()) {
    offer(all, fmt::format("It failed in validation. {}", terms.in_validation));
  }
  const bool is_darknet = log.framework == LogFramework::darknet;
  if (const auto side = log[Quantity::resized_side];
      is_darknet && side && log.activity == Clue::resizing) {
    offer(all,
          fmt::format("It failed when random=1 resized the network to {0} x {0}. Size the batch "
                      "for the largest size, or set random=0 in the last layer.",
                      *side));
  }
  const auto mini_batch = log[Quantity::mini_batch];
  const auto batch = log[Quantity::batch];
  offer(all, is_darknet && mini_batch && batch >= mini_batch
                 ? subdivisions_advice(*mini_batch, *batch)
                 : std::string(terms.need_less));
}

void offer_a_sweep(Suggestions& all, const LogEvidence& log, const Terms& terms) {
  std::string command = "oombench run";
  if (const auto& bytes = log.bytes; bytes.reserved && bytes.free && bytes.capacity) {
    // What PyTorch could use of this card, after the context and whatever else was on it.
    const Bytes usable = *bytes.reserved + *bytes.free;
    if (usable >= kMiB && usable <= *bytes.capacity) {
      command += fmt::format(" --capacity {}MiB", usable / kMiB);
    }
  }
  if (log.framework == LogFramework::pytorch) {
    all.push_back({"Find the batch that survives a long run, from your own script:",
                   command + " -- python train.py --batch-size {batch}"});
  } else if (!terms.model_file.empty()) {
    all.push_back({"Find the batch that survives a long run, from your own model file:",
                   fmt::format("{} -w {}", command, terms.model_file)});
  }
}

void offer_to_find_the_holder(Suggestions& all, const LogEvidence& log) {
  std::string text = "See who holds it, and stop them or pick a card with CUDA_VISIBLE_DEVICES.";
  if (const auto neighbours = log.neighbours(); !neighbours.empty()) {
    const ListedProcess& largest = neighbours.front();
    text = fmt::format("Process {} holds {}. Stop it, or pick a card with CUDA_VISIBLE_DEVICES.",
                       largest.id, format_bytes(largest.bytes));
  }
  all.push_back(
      {text + " Look for old notebook kernels and workers of a crashed run.", kListProcesses});
}

void offer_for_full_card(Suggestions& all, const LogEvidence& log, const LogDiagnosis& diagnosis,
                         const Terms& terms) {
  offer_to_need_less(all, log, terms);
  if (diagnosis.trapped_bytes > 0) {
    offer(all, fmt::format("With the pool's {} of unused pieces, this one request would fit. {}",
                           format_bytes(diagnosis.trapped_bytes), terms.defragment));
  }
  if (diagnosis.foreign_bytes > 0) {
    all.push_back({fmt::format("About {} is held outside the pool, which would cover this one "
                               "request. See by whom:",
                               format_bytes(diagnosis.foreign_bytes)),
                   kListProcesses});
  }
  offer(all,
        "If it failed after many good steps, log the allocated bytes at each: steady growth is "
        "a leak, and a jump is a rare large input. One message cannot tell these from a full "
        "card.");
  offer_a_sweep(all, log, terms);
}

void offer_for_unknown_holder(Suggestions& all, const LogEvidence& log, const Terms& terms) {
  all.push_back({log.activity == Clue::first_layer
                     ? "It failed at the first layer, so the card may have been full already. See "
                       "who holds it:"
                     : "Check that nothing else holds the card:",
                 kListProcesses});
  if (log.error.trouble == Trouble::library) offer(all, terms.leave_room);
  offer_to_need_less(all, log, terms);
  offer_a_sweep(all, log, terms);
}

Suggestions suggestions_by_trouble(const LogEvidence& log, const Terms& terms) {
  switch (log.error.trouble) {
    case Trouble::none:
      return {{"Give the whole output, standard error included:",
               "python train.py 2>&1 | tee train.log | oombench explain"},
              {"A job that vanished without a word may have been killed for host RAM:",
               "dmesg | grep -i 'killed process'"}};
    case Trouble::library_failure:
    case Trouble::unknown_error: {
      Suggestions all = {
          {"Watch the card while the job runs:",
           "nvidia-smi --query-gpu=memory.used,memory.total --format=csv -l 1"},
          {"Run with batch 1 and CUDA_LAUNCH_BLOCKING=1. If it still fails on a card "
           "with room, check the versions of CUDA and cuDNN, and indices."}};
      offer(all, terms.leave_room);
      return all;
    }
    case Trouble::retried_allocation:
      return {
          {"If the job died, give the log to its end. If it runs, see whether it shares the card:",
           kListProcesses}};
    case Trouble::host_memory:
      return {
          {"Use fewer loader workers, prefetch less, and stream the data in place of loading it "
           "whole."},
          {"Check the host, and the job's own limit (--mem in Slurm, --memory in Docker):",
           "free -h"}};
    case Trouble::pinned_memory:
      return {{"Pin less: set pin_memory=False, or use fewer workers and smaller staging buffers. "
               "Windows and WSL allow little pinned memory."},
              {"Pinning also needs a context on a card, so check that the card is not full:",
               kListProcesses}};
    case Trouble::survived_shortage:
      return {{log.activity == Clue::assigning_boxes
                   ? "A crowded batch made Ultralytics assign its boxes on the CPU, which is slow. "
                     "If that happens often, lower the batch."
                   : "The card is nearly full. If the job died later, give the log to its end."}};
    case Trouble::shared_memory:
      return {
          {"Give the container more (--shm-size=8g or --ipc=host), or lower num_workers. See "
           "what it has:",
           "df -h /dev/shm"}};
    case Trouble::bad_access:
      return {{"Run again with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer, to find the "
               "kernel. Check labels and indices against their ranges."},
              {"A smaller batch may hide it, but does not fix it."}};
    case Trouble::wrong_architecture:
      return {
          {fmt::format(
               "{} for the card's compute capability; a smaller batch will not help. To see it:",
               terms.rebuild),
           "nvidia-smi --query-gpu=name,compute_cap --format=csv"}};
    case Trouble::bad_argument:
      return {
          {"Check the failing layer's input: its dimensions, type and layout, and that it is not "
           "empty."}};
    case Trouble::driver:
      return {
          {"Check CUDA_VISIBLE_DEVICES, and that the driver, CUDA and cuDNN are the versions "
           "that the framework was built for.",
           "oombench probe"}};
    case Trouble::hardware:
      return {
          {"Look for Xid lines in dmesg, and move long kernels off a card that drives a display. "
           "To test the card:",
           "oombench selftest"}};
    case Trouble::program_error: return {{"Fix that error first. Nothing in it points to memory."}};
    default: return {{"Nothing, if the job runs. If it died, give the log to its end."}};
  }
}

Suggestions suggestions_for(const LogEvidence& log, const LogDiagnosis& diagnosis) {
  Terms terms = terms_of(log.framework);
  if (log.error.trouble == Trouble::reservation) {
    terms = {.need_less = "Lower max_model_len or max_num_seqs, or load a quantized model.",
             .raise_limit = "Set gpu_memory_utilization to the share of the card that is free."};
  }
  Suggestions all;
  switch (diagnosis.situation) {
    case Situation::by_trouble: return suggestions_by_trouble(log, terms);
    case Situation::unknown_holder: offer_for_unknown_holder(all, log, terms); break;
    case Situation::full: offer_for_full_card(all, log, diagnosis, terms); break;
    case Situation::refused_with_room:
      offer(all, "On Windows or WSL, use fewer loader workers, or enlarge the paging file.");
      all.push_back(
          {"Another process may have let go of the memory a moment later:", kListProcesses});
      break;
    case Situation::absurd_request:
      offer(all,
            "Print the shapes that go into the failing operation. Look for an unintended "
            "broadcast, a negative or uninitialized size, or a table of all pairs.");
      offer(all, "A larger card will not help, and a smaller batch is unlikely to.");
      break;
    case Situation::request_above_card:
      offer(all,
            "Find that tensor in the traceback, and compute it in chunks. Attention and "
            "pairwise distances grow with the square of the input, and a second GPU does not "
            "pool its memory with the first.");
      offer_to_need_less(all, log, terms);
      break;
    case Situation::other_process:
      offer_to_find_the_holder(all, log);
      if (log.error.trouble == Trouble::bfc_pool || log.error.trouble == Trouble::reservation)
        offer(all, terms.raise_limit);
      break;
    case Situation::own_process:
      offer(all,
            "Look for a second GPU library in the job. Set TF_FORCE_GPU_ALLOW_GROWTH=true for "
            "TensorFlow, and XLA_PYTHON_CLIENT_PREALLOCATE=false for JAX.");
      break;
    case Situation::fragmented:
      offer(all, terms.defragment);
      if (log[Quantity::allowed] && log[Quantity::allowed] < log.bytes.capacity)
        offer(all, terms.raise_limit);
      if (log.framework == LogFramework::pytorch) {
        all.push_back(
            {"To compare settings on your own job, call "
             "torch.cuda.memory._record_memory_history() at its start and "
             "_dump_snapshot('job.pickle') when it fails, then:",
             "oombench replay job.pickle"});
      }
      offer_to_need_less(all, log, terms);
      break;
    case Situation::at_set_limit:
      offer(all, terms.raise_limit);
      offer_to_need_less(all, log, terms);
      break;
    case Situation::leaking:
      offer(all,
            "Look for what each step keeps, such as a loss or an output in a list or a running "
            "sum. Keep plain numbers in their place. A smaller batch only delays the failure.");
      offer_a_sweep(all, log, terms);
      break;
    case Situation::spiked:
      offer(all,
            "Log the sizes of each batch, and cap what varies: the image's side, the number of "
            "boxes or points, or the length of a sequence.");
      offer_to_need_less(all, log, terms);
      offer_a_sweep(all, log, terms);
      break;
  }
  return all;
}

}  // namespace

// The advice is written for NVIDIA's cards. ROCm takes CUDA's settings, under the same names.
std::vector<Suggestion> suggest(const LogEvidence& log, const LogDiagnosis& diagnosis) {
  Suggestions all = suggestions_for(log, diagnosis);
  if (log.accelerator == Accelerator::nvidia) return all;
  for (Suggestion& one : all) {
    if (one.command != kListProcesses) continue;
    if (log.accelerator == Accelerator::amd) one.command = "rocm-smi --showpids";
    if (log.accelerator == Accelerator::intel) one.command = "xpu-smi ps";
  }
  std::erase_if(all, [&](const Suggestion& one) {
    const std::string command = one.command.value_or("");
    return command.starts_with("nvidia-smi") || command.starts_with("oombench") ||
           (log.accelerator != Accelerator::amd && one.text.find("CUDA") != std::string::npos);
  });
  if (all.empty()) offer(all, "See what else uses the accelerator, and try a smaller batch.");
  return all;
}

std::vector<std::string> notes_on(const LogEvidence& log, const LogDiagnosis& diagnosis) {
  std::vector<std::string> notes;
  if (log.later_error.trouble != Trouble::none && log.later_error.line > log.error.line) {
    notes.push_back(
        fmt::format("Line {} reports {}. It comes later, and may only be a consequence.",
                    log.later_error.line, describe_trouble(log.later_error.trouble)));
  }
  if (log.trend.shape == MemoryTrend::Shape::steady_growth && diagnosis.cause != LogCause::leak) {
    notes.push_back(fmt::format("Memory grew steadily from {} to {} before this, as in a leak.",
                                format_bytes(log.trend.from), format_bytes(log.trend.to)));
  }
  if (log.error.trouble != Trouble::torch_allocator) return notes;
  if (log.bytes.capacity && log.bytes.allocated > log.bytes.capacity) {
    notes.emplace_back(
        "More is allocated than the card has: the driver was spilling into host RAM, as it does on "
        "Windows and WSL.");
  }
  if (diagnosis.cause == LogCause::capacity && !log[Quantity::own_process] &&
      log.processes.size() == 1 && log.bytes.reserved &&
      log.processes.front().bytes >= *log.bytes.reserved) {
    notes.push_back(fmt::format("Process {} in the message is this job itself, not another.",
                                log.processes.front().id));
  }
  return notes;
}

}  // namespace oombench::readers
