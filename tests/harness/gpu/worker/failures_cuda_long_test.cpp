// What comes of each thing that can go wrong on a card.

#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using ::testing::HasSubstr;

const std::string tiny =
    "trial -d cuda:0 -w resnet50 -p size=32 -p classes=8 --batch 2 --steps 2 --json ";

/// Settings apply to the trial's worker alone, which starts after the inspection's and the probe's.
Finished trial_with(const std::string& settings, const std::string& options = "") {
  const ScratchFolder folder;
  return under_double(settings + " in_start=3 starts=" + folder / "starts", tiny + options);
}

TEST(EveryLibraryCall, ThatFailsIsAFaultAndNeverOutOfMemory) {
  const ScratchFolder folder;
  const std::string options = "--allocator async --compute all --duration 1h";
  ASSERT_EQ(trial_with("log=" + folder / "calls", options).status, 0);
  const auto calls = split(trimmed(content_of(folder / "calls")), '\n');
  EXPECT_GE(calls.size(), 24);
  for (const std::string& call : calls) {
    // cuDNN's INTERNAL_ERROR, cuBLAS's EXECUTION_FAILED, the runtime's cudaErrorUnknown.
    const std::string status = call.starts_with("cudnn")    ? "4000"
                               : call.starts_with("cublas") ? "13"
                                                            : "999";
    const auto outcome =
        trial_with(join({"fail=" + call, "times=99", "with=" + status}, " "), options)
            .json()["outcome"];
    // NVML is optional; this trial trims its pool only once it has its result; and cards that
    // cannot
    // be counted cannot be used.
    const std::map<std::string, std::string> exceptions = {
        {"nvmlInit_v2", "ok"}, {"cudaMemPoolTrimTo", "ok"}, {"cudaGetDeviceCount", "unsupported"}};
    EXPECT_EQ(outcome, exceptions.contains(call) ? exceptions.at(call) : "fault") << call;
  }
}

struct Case {
  const char* settings;
  const char* outcome;
  int status;
};

// The counts put each failure past the warm-up, inside the trial's first step.
TEST(Failure, GetsItsOwnOutcome) {
  for (const Case& expected : std::vector<Case>{
           {"fail=cudnnBackendExecute at=40 times=99 with=2000", "invalid", 2},
           {"fail=cudnnBackendExecute at=40 times=99 with=4004", "oom", 1},
           {"fail=cudnnBackendExecute at=40 times=99 with=3007", "unsupported", 3},
           {"fail=cudnnBackendFinalize at=500 times=99 with=4004", "oom", 1},
           {"fail=cudnnBackendExecute at=40 times=99 with=4002", "fault", 4},
           {"fail=cudnnBackendExecute at=40 times=99 with=4003", "fault", 4},
           {"fail=cudnnBackendExecute at=40 times=99 with=5000", "fault", 4},
           {"fail=cudnnBackendExecute at=40 with=4004 then=700", "fault", 4},
           // One engine's failure only brings on the next.
           {"fail=cudnnBackendExecute at=40 with=2000", "ok", 0},
           {"fail=cudnnBackendExecute at=40 with=3000", "ok", 0},
           {"fail=cudnnBackendExecute at=40 with=4000", "ok", 0},
           {"fail=cudnnBackendExecute at=40 with=4004", "ok", 0},
           {"fail=cudnnBackendExecute at=40 with=4000 then=700", "fault", 4},
           // A vague failure is taken for a full card, even with half a gigabyte of a large one
           // free.
           {"fail=cudnnBackendExecute at=40 times=99 with=4003 total_mib=20000 context_mib=19300",
            "oom", 1},
           {"fail=cudnnBatchNormalization at=9 with=4004", "oom", 1},
           {"fail=cudnnCreate with=3007", "unsupported", 3},
           {"fail=cudnnBackendFinalize with=1002", "unsupported", 3},
           {"fail=cudnnBackendFinalize with=1008", "unsupported", 3},
           {"fail=cudaMalloc with=36", "unsupported", 3},
           {"fail=cudaLaunchKernel with=223", "unsupported", 3},
           {"fail=cublasGemm at=29 with=3", "oom", 1},
           {"fail=cublasGemm at=29 with=8", "unsupported", 3},
           {"fail=cudaLaunchKernel at=900 with=2", "oom", 1},
           {"fail=cudaLaunchKernel at=900 with=209", "unsupported", 3},
           {"fail=cudaLaunchKernel at=900 with=700", "fault", 4},
           {"fail=cudaLaunchKernel at=900 with=crash", "fault", 4},
           {"fail=cudaMalloc with=2 then=700", "fault", 4},
           {"lazy_mib=9000 total_mib=480", "oom", 1},
       }) {
    const Finished finished = trial_with(expected.settings);
    EXPECT_EQ(finished.json()["outcome"], expected.outcome)
        << expected.settings << finished.json()["message"];
    EXPECT_EQ(finished.status, expected.status) << expected.settings;
  }
}

TEST(Failure, ByHangingEndsAtTheTimeLimit) {
  const Finished hung = trial_with("fail=cudaSetDevice with=hang", "--timeout 10");
  EXPECT_EQ(hung.json()["outcome"], "timeout");
  EXPECT_EQ(hung.status, 3);
}

TEST(BurnIn, PassesOnASoundCardAndNamesWhatIsWrongWithAnother) {
  const std::string burn_in = "--compute all --duration 10m ";
  const Finished sound = trial_with("execute=1 throttled=68", burn_in);
  EXPECT_EQ(sound.json()["steps_completed"], 2);
  const auto report = sound.json()["burn_in"];
  EXPECT_EQ(report["peak_temperature_celsius"], 63);
  EXPECT_EQ(report["mean_power_watts"], 310);
  EXPECT_EQ(report["throttled_percent"],
            nlohmann::json({{"power-cap", 100}, {"hardware-thermal", 100}}));
  EXPECT_EQ(report["remapped_rows"]["for_corrected_errors"], 1);
  for (const char* format : {"fp16", "bf16", "fp32"})
    EXPECT_GT(report["product_teraflops"][format], 0);
  EXPECT_EQ(schema_errors(sound.out), "");
  EXPECT_EQ(trial_with("", "--compute all --duration 0.001s").json()["steps_completed"], 1);
  for (const auto& [defect, message] : std::vector<std::pair<std::string, std::string>>{
           {"flaky=2 execute=1", "two different results"},
           {"flaky=36 execute=1", "product in fp16 gave two different results"},
           {"fail=cudnnBackendExecute at=450 with=5000", "had worked before"},
           {"remapped_rows=1", "remapped rows of memory rose by 1"},
           {"leak_kib=600", "outside the allocator"},
           {"ecc_errors=1", "new ECC errors"}}) {
    const Finished finished = trial_with(defect, burn_in);
    EXPECT_EQ(finished.status, 4) << defect;
    EXPECT_THAT(finished.out, HasSubstr(message));
    EXPECT_TRUE(finished.json().contains("burn_in")) << defect;
  }
}

TEST(Worker, DoesNotOutliveOombench) {
  const ScratchFolder folder;
  const Finished finished = under_double(
      "fail=cudaGetDeviceCount with=hang log=" + folder / "calls",
      tiny + "& until [ -s " + folder / "calls" +
          " ]; do sleep 0.05; done; worker=$(cat /proc/$!/task/*/children); kill -9 $!; "
          "for i in $(seq 600); do grep -qs . /proc/${worker% }/cmdline || { echo gone $worker; "
          "break; }; sleep 0.05; done");
  EXPECT_THAT(finished.out, ::testing::ContainsRegex("gone [0-9]+"));
}

TEST(UnusableCard, IsRefusedWithTheReason) {
  for (const auto& [settings, reason] : std::vector<std::pair<std::string, std::string>>{
           {"cards=0", "finds no card"},
           {"driver=11040", "supports CUDA 11.4"},
           {"cudnn=90100", "9.8 or later"},
           {"capability=70 cudnn=91100", "needs cuDNN 9.10 at most"},
           {"mps=1", "--allow mps"},
           {"processes=1 others_mib=900", "hold 900.0 MiB); --allow shared"}}) {
    const Finished finished = under_double(settings, tiny);
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.err, HasSubstr(reason));
  }
}

TEST(UnusableCard, CanBeTriedAllTheSame) {
  for (const std::string settings : {"cudnn=90100", "capability=70 cudnn=91100"}) {
    EXPECT_THAT(under_double(settings, tiny).err, HasSubstr("--allow versions"));
    EXPECT_EQ(under_double(settings, tiny + "--allow versions").status, 0) << settings;
  }
  EXPECT_THAT(trial_with("others_mib=100").out, HasSubstr("--allow drift"));
  const Finished drifting = trial_with("others_mib=100", "--allow drift");
  EXPECT_EQ(drifting.status, 0);
  EXPECT_EQ(drifting.json()["card"]["capped"], true);
}

TEST(Safety, GoesOnWhereAResetDoesNotGiveMemoryBack) {
  const Finished finished =
      under_double("reset_keeps_mib=100 total_mib=480", tiny + "--no-remedies");
  EXPECT_THAT(finished.err, HasSubstr("100.0 MiB stayed taken"));
  EXPECT_EQ(finished.json()["outcome"], "oom");
}

TEST(Safety, CapsADisplayCardUntilAllowed) {
  const Finished capped = under_double("display=1", tiny);
  EXPECT_THAT(capped.err, HasSubstr("--allow display"));
  const auto whole = under_double("display=1", tiny + "--allow display").json()["card"];
  EXPECT_EQ(capped.json()["card"]["usable_bytes"],
            whole["usable_bytes"].get<std::int64_t>() - (512 << 20));
  EXPECT_EQ(capped.json()["card"]["capped"], true);
  EXPECT_EQ(whole["capped"], false);
}

TEST(Safety, ReportsASpillUnderWslAsItsOwnOutcome) {
  ::setenv("WSL_DISTRO_NAME", "Debian", 1);
  const std::string too_large = "trial -d cuda:0 -w v2b --batch 8 --json";
  EXPECT_EQ(under_double("spills=1", too_large).json()["outcome"], "oom");
  EXPECT_EQ(under_double("spills=1", too_large + " --allow wsl").json()["outcome"], "spill");
  ::unsetenv("WSL_DISTRO_NAME");
}

TEST(Safety, NeverTakesAnIntrudersMemoryForTheCardsLimit) {
  for (const std::string settings : {"others_mib=3500", "intruder_mib=3500"}) {
    const Finished finished = trial_with(settings, "--allocator pytorch -p optimizer=adam");
    EXPECT_EQ(finished.status, 3) << settings;
    EXPECT_THAT(finished.out, HasSubstr("something else has taken 3.42 GiB"));
  }
}

}  // namespace
}  // namespace oombench::test
