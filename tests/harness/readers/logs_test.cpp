// The samples are made up, in the shapes that each framework prints.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/output/terminal/terminal.hpp"
#include "harness/readers/logs/log_reader.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/property.hpp"

namespace oombench::test {
namespace {

using namespace output;
using namespace readers;

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

ExplainDocument explained(std::string_view log) {
  LogReader reader("the log");
  reader.feed(log);
  return reader.finish();
}

std::string report_on(std::string_view log) { return to_terminal_text(explained(log)); }

/// "pytorch capacity", or "- undetermined".
std::string reading_of(std::string_view log) {
  const ExplainDocument document = explained(log);
  return (document.framework ? name_of(*document.framework) : "-") + " " + name_of(document.cause);
}

void expect_readings(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [log, reading] : cases) EXPECT_EQ(reading_of(log), reading) << log;
}

/// From PyTorch 2.5 on a card of 16 GiB. Figures are in MiB.
std::string torch_message(int request, int free, int allocated, int unallocated,
                          const std::string& processes = "") {
  return fmt::format(
      "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}.00 MiB. GPU 0 has a total "
      "capacity of 16.00 GiB of which {}.00 MiB is free. {}Of the allocated memory {}.00 MiB is "
      "allocated by PyTorch, and {}.00 MiB is reserved by PyTorch but unallocated.\n",
      request, free, processes, allocated, unallocated);
}

/// Figures are in MiB.
std::string pool_report(Bytes request, Bytes limit, Bytes in_use, Bytes pool) {
  const std::string lead = "2025-03-01 08:00:01.000123: W tensorflow/tsl/bfc_allocator.cc:400] ";
  return fmt::format(
      "{0}Allocator (GPU_0_bfc) ran out of memory trying to allocate {1}.00MiB (rounded to {2})"
      "requested by op net/conv\n"
      "{0}Bin (256): Total Chunks: 9, Chunks in use: 8. 2.2KiB allocated for chunks.\n"
      "{0}Total bytes in pool: {5} memory_limit_: {3} available bytes: 0\n"
      "{0}Stats:\nLimit:    {3}\nInUse:    {4}\nMaxInUse: {3}\n{0}done\n",
      lead, request, request * kMiB, limit * kMiB, in_use * kMiB, pool * kMiB);
}

const std::string arena_message =
    "onnxruntime::BFCArena::AllocateRawInternal(size_t, bool) Failed to allocate memory for "
    "requested buffer of size 1234567890\n2025-03-01 08:00:02 closing\n";

TEST(Logs, ReadsEachGenerationOfPyTorchMessage) {
  const LogBytes expected = {512 * kMiB, 8 * kGiB, 7 * kGiB, 7 * kGiB + 256 * kMiB, 100 * kMiB};
  const std::string old_start =
      "RuntimeError: CUDA out of memory. Tried to allocate 512.00 MiB (GPU 1; 8.00 GiB total "
      "capacity; 7.00 GiB already allocated; 100.00 MiB free; ";
  const std::string new_start =
      "CUDA out of memory. Tried to allocate 512.00 MiB. GPU 1 has a total ";
  for (const std::string& log : {
           old_start + "256.00 MiB cached)",
           old_start + "7.25 GiB reserved in total by PyTorch)",
           old_start + "7.90 GiB allowed; 7.25 GiB reserved in total by PyTorch)",
           new_start + "capacty of 8.00 GiB of which 100.00 MiB is free. Of the allocated memory "
                       "7.00 GiB is allocated by PyTorch, and 256.00 MiB is reserved by PyTorch",
           new_start +
               "capacity of 8.00 GiB of which 100.00 MiB is free. Including non-PyTorch "
               "memory, this process has 7.80 GiB memory in use. 7.90 GiB allowed; Of the "
               "allocated memory 7.00 GiB is allocated by PyTorch, with 30.00 MiB allocated "
               "in private pools (e.g., CUDA Graphs), and 256.00 MiB is reserved by PyTorch",
       }) {
    EXPECT_EQ(explained(log).bytes, expected) << log;
    EXPECT_EQ(reading_of(log), "pytorch capacity") << log;
  }
}

TEST(Logs, ReadsPyTorchsAsynchronousBackend) {
  const std::string log =
      "torch.cuda.OutOfMemoryError: Allocation on device 0 would exceed allowed memory. (out of "
      "memory)\nCurrently allocated     : 7.00 GiB\nRequested               : 1.50 GiB\n"
      "Device limit            : 8.00 GiB\nFree (according to CUDA): 0 bytes\n"
      "PyTorch limit (set by user-supplied memory fraction)\n   : 17179869184.00 GiB\n";
  EXPECT_EQ(explained(log).bytes, (LogBytes{1536 * kMiB, 8 * kGiB, 7 * kGiB, std::nullopt, 0}));
  EXPECT_EQ(reading_of(log), "pytorch capacity");
}

TEST(Logs, FindsWhoHoldsACard) {
  expect_readings({
      {torch_message(600, 100, 15500, 200), "pytorch capacity"},
      {torch_message(200, 100, 15300, 400), "pytorch capacity"},
      {torch_message(2000, 100, 11000, 4700), "pytorch fragmentation"},
      {torch_message(6000, 100, 11000, 4700), "pytorch capacity"},
      {torch_message(200, 100, 6000, 50), "pytorch other-process"},
      {torch_message(12000, 100, 6000, 50), "pytorch capacity"},
      {torch_message(17000, 15000, 500, 50), "pytorch oversized-request"},
      {torch_message(200, 9000, 6000, 50), "pytorch undetermined"},
      {torch_message(20, 30, 15700, 50), "pytorch capacity"},
  });
}

TEST(Logs, TellsTheJobsOwnProcessFromOthers) {
  const std::string other = "Process 77 has 9.00 GiB memory in use. ";
  const std::string own = "Including non-PyTorch memory, this process has 6.50 GiB memory in use. ";
  EXPECT_THAT(report_on(torch_message(200, 100, 6000, 50, other + own)),
              HasSubstr("Process 77 holds 9.00 GiB"));
  const std::string alone = "Process 77 has 15.90 GiB memory in use. ";
  EXPECT_THAT(report_on(torch_message(600, 100, 15500, 200, alone)), HasSubstr("this job itself"));
  EXPECT_THAT(report_on(torch_message(200, 100, 6000, 50, alone)), HasSubstr("this same process"));
}

TEST(Logs, BlamesALimitThatWasSet) {
  EXPECT_THAT(report_on(torch_message(200, 11000, 4000, 50, "4.00 GiB allowed; ")),
              HasSubstr("set_per_process_memory_fraction"));
  EXPECT_EQ(reading_of(torch_message(900, 11000, 2000, 2000, "4.00 GiB allowed; ")),
            "pytorch fragmentation");
  EXPECT_THAT(report_on("Available memory of 1024 is smaller than requested bytes of 4096"),
              HasSubstr("gpu_mem_limit"));
}

TEST(Logs, JudgesTensorFlowsPoolByItsLimit) {
  EXPECT_EQ(explained(pool_report(300, 9000, 8900, 9000)).bytes,
            (LogBytes{300 * kMiB, 9000 * kMiB, 8900 * kMiB, 9000 * kMiB, std::nullopt}));
  expect_readings({
      {pool_report(300, 9000, 8900, 9000), "tensorflow capacity"},
      {pool_report(900, 9000, 6000, 9000), "tensorflow fragmentation"},
      {pool_report(900, 9000, 2900, 3000), "tensorflow other-process"},
      {pool_report(300, 200, 20, 200), "tensorflow other-process"},
      {pool_report(9500, 9000, 20, 9000), "tensorflow oversized-request"},
      {"totalMemory: 11.00GiB freeMemory: 1.20GiB\n" + pool_report(300, 900, 800, 900),
       "tensorflow other-process"},
      {"rate limit: 5\nOOM when allocating tensor with shape[8,8]", "tensorflow undetermined"},
      {"OOM when allocating tensor with shape[8,8] and type float on /job:localhost/replica:0/"
       "task:0/device:CPU:0 by allocator cpu",
       "tensorflow not-gpu-oom"},
  });
}

TEST(Logs, ReadsARequestHoweverItIsGiven) {
  const std::vector<std::pair<std::string, std::uint64_t>> cases = {
      {"OOM when allocating tensor with shape[10,20,30] and type half on /job:localhost", 12000},
      {"RESOURCE_EXHAUSTED: Failed to allocate request for 1.18MiB (1234567B) on device", 1234567},
      {"XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 2.50GiB.",
       2560 * kMiB},
      {"Failed to allocate 4096 bytes on device 1. Total memory: 8000000000, Free: 1024,", 4096},
      {"DefaultCPUAllocator: can't allocate memory: you tried to allocate 777 bytes.", 777},
      {"Failed to allocate memory for requested buffer of size 18446744073709551360",
       18446744073709551360U},
      {"Failed to allocate memory for requested buffer of size 99999999999999999999999",
       UINT64_MAX},
      {arena_message, 1234567890},
  };
  for (const auto& [log, bytes] : cases) EXPECT_EQ(explained(log).bytes.requested, bytes) << log;
}

TEST(Logs, NamesTheFrameworkThatFailed) {
  const std::string noise =
      "I tensorflow/core/util/port.cc:100] oneDNN custom operations are on.\n";
  expect_readings({
      {noise + "RuntimeError: CUDA error: out of memory\n", "pytorch undetermined"},
      {noise + "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED\n", "pytorch undetermined"},
      {"W external/xla/xla/tsl/bfc_allocator.cc:1] Allocator (GPU_0_bfc) ran out of memory trying "
       "to allocate 1.00GiB (rounded to 1073741824)requested by op\n",
       "jax undetermined"},
      {"tensorflow.python.framework.errors_impl.ResourceExhaustedError: Out of memory while trying "
       "to allocate 4096 bytes.\n",
       "tensorflow undetermined"},
      {"F0101 syncedmem.cpp:1] Check failed: error == cudaSuccess (2 vs. 0)  out of memory\n",
       "caffe undetermined"},
      {"CUDA Error: out of memory\n", "darknet undetermined"},
      {"CUDA failure 2: out of memory ; GPU=0 ; expr=cudaMalloc\n", "onnxruntime undetermined"},
      {"CUBLAS_STATUS_ALLOC_FAILED\n", "- undetermined"},
  });
}

TEST(Logs, TellsWhenItIsNotGpuMemory) {
  for (const char* log : {
           "RuntimeError: CUDA error: device-side assert triggered\n",
           "RuntimeError: CUDA error: no kernel image is available for execution on the device\n",
           "RuntimeError: CUDA error: invalid argument\n",
           "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED.\n",
           "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x3 and 2x2)\n",
           "RuntimeError: DataLoader worker (pid 9) is killed by signal: Killed.\n",
           "Check failed: error == cudaSuccess (8 vs. 0)  invalid device function\n",
           "kernel: Memory cgroup out of memory: Killed process 9 (python)\n",
           "srun: error: node1: task 0: Out Of Memory\n",
           "terminate called after throwing an instance of 'std::bad_alloc'\n",
           "RESOURCE_EXHAUSTED: Out of memory allocating 99999999999999 bytes.\n",
           "epoch 3\nKilled\n",
           "Try to set subdivisions=64 in your cfg-file.\nCUDA Error: invalid device ordinal\n",
       }) {
    EXPECT_EQ(explained(log).cause, LogCause::not_gpu_oom) << log;
  }
}

TEST(Logs, ExplainsTheFirstRealError) {
  const std::string access = "RuntimeError: CUDA error: an illegal memory access was encountered\n";
  const std::string full = torch_message(600, 100, 15500, 200);
  const std::string split_up = torch_message(2000, 100, 11000, 4700);
  expect_readings({
      {full + access, "pytorch capacity"},
      {access + full, "pytorch not-gpu-oom"},
      {split_up + full, "pytorch fragmentation"},
      {"    except torch.cuda.OutOfMemoryError:\n" + access, "pytorch not-gpu-oom"},
      {"CUDA out of memory. Tried to allocate 20.00 MiB\n" + full, "pytorch undetermined"},
      {"RuntimeError: CUDA error: out of memory\nTraceback\n" + full, "pytorch capacity"},
  });
  EXPECT_THAT(report_on("step 1\n" + full + access),
              ::testing::AllOf(HasSubstr("Line 3 reports"), HasSubstr("from line 2")));
}

TEST(Logs, PassesOverWarningsThatAJobSurvives) {
  const std::string declined =
      "W bfc_allocator.cc:1] Allocator (GPU_0_bfc) ran out of memory trying to allocate 5.00GiB "
      "with freed_by_count=0. The caller indicates that this is not a failure\n";
  const std::string retried =
      "E cuda_driver.cc:1] failed to allocate 2.00G (2147483648 bytes) from device: "
      "CUDA_ERROR_OUT_OF_MEMORY: out of memory\n";
  const std::string warnings = declined + declined + retried + retried;
  EXPECT_THAT(report_on(declined + declined), StartsWith("Not a failure"));
  EXPECT_THAT(report_on(warnings), HasSubstr("no fatal error follows"));
  EXPECT_EQ(explained(warnings + "ValueError: no such layer\n").cause, LogCause::not_gpu_oom);
  EXPECT_EQ(explained(warnings + pool_report(300, 9000, 8900, 9000)).bytes.requested, 300 * kMiB);
  EXPECT_EQ(explained("Plan failed with a cudnnException: cudnnFinalize Descriptor Failed "
                      "cudnn_status: CUDNN_STATUS_NOT_SUPPORTED\n" +
                      torch_message(600, 100, 15500, 200))
                .cause,
            LogCause::capacity);
}

TEST(Logs, AdvisesInTheFrameworksOwnTerms) {
  const std::string darknet = "\nCUDA Error: out of memory\n";
  const std::string caffe = "syncedmem.cpp:1] Check failed: error == cudaSuccess (2 vs. 0)\n";
  const std::string tested = "solver.cpp:1] Iteration 0, Testing net (#0)\n";
  EXPECT_THAT(report_on("mini_batch = 8, batch = 64, train = 1" + darknet),
              HasSubstr("subdivisions=16"));
  EXPECT_THAT(report_on("mini_batch = 1, batch = 64, train = 1" + darknet),
              HasSubstr("subdivisions cannot help"));
  EXPECT_THAT(report_on("Resizing, random_coef = 1.40\n\n 832 x 832" + darknet),
              HasSubstr("832 x 832"));
  EXPECT_THAT(report_on(tested + caffe), HasSubstr("phase: TEST"));
  EXPECT_THAT(report_on(tested + "Test net output #0: loss = 1\n" + caffe),
              Not(HasSubstr("phase: TEST")));
  EXPECT_THAT(
      report_on("File \"a.py\", line 7, in validate\n" + torch_message(600, 100, 15500, 200)),
      ::testing::AllOf(HasSubstr("torch.no_grad()"), HasSubstr("--capacity 15800MiB")));
}

TEST(Logs, ThatAreEasyToMisreadAreReadAsLabelled) {
  const auto folder = source_folder() / "tests/data/faults";
  const auto rows = nlohmann::json::parse(content_of(folder / "logs.json"));
  ASSERT_EQ(rows.size(), 15);
  for (nlohmann::json row : rows) {
    SCOPED_TRACE(row["file"].dump());
    const std::string log = content_of(folder / row["file"].get<std::string>());
    const auto reading = nlohmann::json::parse(to_json_text(explained(log)));
    EXPECT_FALSE(reading["line"].is_null());
    EXPECT_EQ(reading["framework"], row["framework"]);
    EXPECT_EQ(reading["bytes"], row["bytes"]);
    row["also_defensible"].push_back(row["cause"]);
    EXPECT_THAT(row["also_defensible"].get<Names>(),
                ::testing::Contains(reading["cause"].get<std::string>()));
    for (const std::string& words : row["text_should_mention"].get<Names>())
      EXPECT_THAT(report_on(log), HasSubstr(words));
    for (const std::string& words : row["text_should_not_say"].get<Names>())
      EXPECT_THAT(report_on(log), Not(HasSubstr(words)));
  }
}

TEST(Logs, NeverCallAFailureOnTheCardAFaultOfTheHost) {
  expect_readings({
      {"terminate called after throwing an instance of 'thrust::system::detail::bad_alloc'\n"
       "  what():  std::bad_alloc\n",
       "- undetermined"},
      {"File \"/env/cudf/io/csv.py\", line 9, in read_csv\nMemoryError: std::bad_alloc\n",
       "- undetermined"},
      {"ValueError: No available memory for the cache blocks.\n", "- capacity"},
      {"ValueError: the model does not fit in the memory of this GPU\n", "- undetermined"},
      {"ggml_cuda: allocating 512.00 MiB on device 0: cudaMalloc failed: out of memory\n",
       "- undetermined"},
  });
  EXPECT_EQ(explained("allocating 512.00 MiB on device 0: cudaMalloc failed\n").bytes.requested,
            512 * kMiB);
  EXPECT_FALSE(explained("cuda execution failed with error 209\n").line);
}

TEST(Logs, HaveAdviceForAnyAccelerator) {
  const std::string shared = torch_message(200, 100, 6000, 50);
  const std::string report = report_on("NPU out of memory. " + shared.substr(shared.find("Tried")));
  EXPECT_THAT(report, ::testing::AllOf(HasSubstr("What to do"), Not(HasSubstr("nvidia-smi"))));
}

TEST(Logs, AWarningHidesNoErrorAfterIt) {
  const std::string warning = "Warning: ran out of memory, retrying with tiles\n";
  EXPECT_THAT(report_on(warning), StartsWith("Not a failure"));
  expect_readings({
      {warning + "step 2\nRuntimeError: CUDA error: out of memory\n", "pytorch undetermined"},
      {"UserWarning: slow\nRuntimeError: CUDA error: out of memory\n", "pytorch undetermined"},
      {warning + torch_message(600, 100, 15500, 200), "pytorch capacity"},
  });
}

TEST(Logs, ReadTheFiguresOfProgressLines) {
  const auto log_of = [](const char* format, int steps, const std::function<int(int)>& mib) {
    std::string log;
    for (int i = 0; i < steps; ++i)
      log += fmt::format(fmt::runtime(format), i, mib(i), mib(i) / 1024.0) + "\n";
    return log + torch_message(600, 100, 15500, 200);
  };
  for (const char* format : {"Epoch: [0]  [{0}/9000]  time: 0.4  data: 0.01  max mem: {1}",
                             "iter: {0}  total_loss: 1.2  lr: 0.02  max_mem: {1}M",
                             "Epoch(train) [1][{0}/900]  data_time: 0.01  memory: {1}  loss: 0.9",
                             "      {0}/300      {2:.2f}G      1.3      640: 100%|###| 8/8"}) {
    for (const int steps : {8, 5000}) {
      const auto growing = [&](int i) { return 6000 + i * 9000 / steps; };
      const auto jumping = [&](int i) { return i + 1 < steps ? 8000 + i % 3 * 100 : 15000; };
      const auto settling = [&](int i) { return 15400 - 4000 / (i + 1); };
      expect_readings({{log_of(format, steps, growing), "pytorch leak"},
                       {log_of(format, steps, jumping), "pytorch input-spike"},
                       {log_of(format, steps, settling), "pytorch capacity"}});
    }
  }
}

/// A log, and the ways in which pastes of it differ.
class LogPaste : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_same(const std::string& paste) {
    EXPECT_EQ(explained(paste).bytes, explained(GetParam()).bytes) << paste;
    EXPECT_EQ(reading_of(paste), reading_of(GetParam())) << paste;
  }

  static std::string wrapped(std::size_t width, const std::string& prefix,
                             const std::string& ending) {
    std::string paste;
    int count = 0;
    for (const std::string& line : split(GetParam(), '\n')) {
      for (std::size_t at = 0; at < line.size(); at += width) {
        paste += fmt::format(fmt::runtime(prefix), count += 7) + line.substr(at, width) + ending;
      }
    }
    return paste;
  }
};

INSTANTIATE_TEST_SUITE_P(Samples, LogPaste,
                         ::testing::Values(torch_message(2000, 100, 11000, 4700),
                                           pool_report(900, 9000, 6000, 9000), arena_message));

TEST_P(LogPaste, MayBeWrappedAnywhereAndPrefixed) {
  for (const char* prefix : {"", "> ", "[rank0]: ", "[1,0]<stderr>:", "3: ", "web_1  | ", "E    ",
                             "(Worker pid=12) ", "2025-03-01T08:00:00.{}Z stderr F ",
                             "Mar  1 08:00:{} node python[7]: ", "08:00:00,{} - job - ERROR - "}) {
    for (std::size_t width = 28; width <= 90; ++width) expect_same(wrapped(width, prefix, "\n"));
  }
}

TEST_P(LogPaste, MayBeColouredEscapedOrFromWindows) {
  expect_same(wrapped(50, "\x1b[1;31m", "\x1b[0m\r\n"));
  expect_same(R"({"log": ")" + wrapped(50, R"(\u001b[31m)", R"(\r\n)") + R"("})");
  expect_same(wrapped(50, "\xE2\x94\x82 ", " \xE2\x94\x82\n"));
  expect_same("\xEF\xBB\xBF 10%|#  | 1/10\r 20%|## | 2/10\r" + GetParam());
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : GetParam()) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  expect_same(little);
  expect_same(big);
}

TEST_P(LogPaste, MayLieAnywhereInALongLine) {
  expect_always(60, [] {
    const std::string log = std::string(any_in(28'000, 37'000), '-') + GetParam();
    const auto piece_bytes = static_cast<std::size_t>(any_in(1, 5000));
    LogReader reader("the log");
    for (std::size_t at = 0; at < log.size(); at += piece_bytes) {
      reader.feed(std::string_view(log).substr(at, piece_bytes));
    }
    RC_ASSERT(reader.finish().bytes == explained(GetParam()).bytes);
  });
}

TEST(Logs, NeverMisreadsAMessageThatWasCutShort) {
  for (const std::string& log :
       {torch_message(2000, 100, 11000, 4700), pool_report(900, 9000, 6000, 9000)}) {
    const ExplainDocument whole = explained(log);
    for (std::size_t length = 1; length < log.size(); ++length) {
      const std::string start = log.substr(0, length);
      const ExplainDocument cut = explained(start);
      EXPECT_TRUE(cut.cause == whole.cause || (cut.cause == LogCause::undetermined && cut.missing))
          << start;
      EXPECT_THAT(cut.bytes.requested, ::testing::AnyOf(std::nullopt, whole.bytes.requested));
      for (const auto figure :
           {&LogBytes::capacity, &LogBytes::allocated, &LogBytes::reserved, &LogBytes::free}) {
        EXPECT_THAT(cut.bytes.*figure, ::testing::AnyOf(std::nullopt, whole.bytes.*figure))
            << start;
      }
    }
  }
}

TEST(Logs, AreExplainedFromAFileOrAPipe) {
  const ScratchFolder folder;
  const std::string file = folder.write("job.log", torch_message(600, 100, 15500, 200));
  const Finished report = oombench("explain " + file + " --out " + folder / "out.json");
  EXPECT_EQ(report.status, 0);
  EXPECT_THAT(report.out, StartsWith("The job needs more memory than the card has for it.\n"
                                     "  request 600.0 MiB > free 100.0 MiB + unused"));
  const Finished piped = shell("cat " + file + " | oombench explain --json");
  EXPECT_EQ(piped.out, content_of(folder / "out.json"));
  EXPECT_EQ(piped.json()["bytes"]["reserved"], 15700 * kMiB);
  EXPECT_EQ(schema_errors(piped.out), "");
}

TEST(Logs, ConcludeNothingWithoutAnError) {
  const Finished finished = shell("echo 'epoch 1 done' | oombench explain - --json");
  EXPECT_EQ(finished.status, 3);
  EXPECT_EQ(finished.json()["cause"], "undetermined");
  EXPECT_EQ(schema_errors(finished.out), "");
  EXPECT_THAT(shell("echo log | gzip | oombench explain").err, HasSubstr("zcat"));
}

}  // namespace
}  // namespace oombench::test
