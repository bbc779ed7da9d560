// Darknet and Caffe files, and tables of image sizes, as users hand them in.

#include "harness/readers/models/model_files.hpp"
#include "workloads/frameworks/compile.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/base/errors.hpp"
#include "harness/readers/models/image_sizes.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/programs.hpp"
#include "workloads/core/graph/errors.hpp"
#include "workloads/import/limits.hpp"

namespace oombench::test {
namespace {

using namespace engine;
using namespace readers;

using testing::Contains;
using testing::HasSubstr;

std::string replaced_everywhere(std::string text, const std::string& old, const std::string& with) {
  EXPECT_THAT(text, HasSubstr(old));
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

std::string sample_with(const std::string& name, const std::string& old, const std::string& with) {
  return replaced_everywhere(content_of(sample_model(name)), old, with);
}

class ModelFiles : public testing::Test {
 protected:
  Bytes peak_of(const std::string& name, const std::string& text,
                const std::vector<std::string>& parameters = {}) {
    return peak_requested(spec_for(folder.write(name, text), 2, parameters));
  }
  std::string refusal_of(const std::string& name, const std::string& text) {
    try {
      peak_of(name, text);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "it was accepted";
  }
  static Bytes sample_peak(const std::string& name,
                           const std::vector<std::string>& parameters = {}) {
    return peak_requested(spec_for(sample_model(name), 2, parameters));
  }

  ScratchFolder folder;
};

TEST_F(ModelFiles, ACfgHasTheBuffersOfItsLayers) {
  // Input and truth; weights, biases and their updates; output and gradient; the unfolded image.
  const Bytes elements = 2 * 300 + 2 * 400 + 2 * (108 + 4) + 2 * 2 * 400 + 2700;
  EXPECT_EQ(
      peak_of("a.cfg", "[net]\nwidth=10\nheight=10\nchannels=3\n[conv]\nfilters=4\nsize=3\npad=1"),
      4 * elements);
}

TEST_F(ModelFiles, ACfgMeansTheSameHoweverItIsSaved) {
  const std::string name = "every_layer.cfg";
  const std::string clean = content_of(sample_model(name));
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& text :
       {utf16, "\xEF\xBB\xBF" + clean, sample_with(name, "\n", "\r\n"),
        sample_with(name, "\n", "\r"), sample_with(name, "=", "\t= "),
        sample_with(name, "\n", " # why\n; so\n"), sample_with(name, "[maxpool]", "[MaxPool]"),
        sample_with(name, "filters=8", "filters=8\nfilters=9\nB1=0.9")}) {
    EXPECT_EQ(peak_of("a.cfg", text), sample_peak(name));
    EXPECT_EQ(peak_of("a.cfg.txt", text), sample_peak(name));
  }
  const auto notes =
      read_model_file(folder.write("a.cfg", sample_with(name, "batch=8", "batch=8\nbatch=9")))
          .notes;

  EXPECT_THAT(notes, Contains(HasSubstr("Line 4 sets 'batch' again. Line 3 stands")));
}

TEST_F(ModelFiles, ABadCfgIsRefusedByNameAndLine) {
  const auto refusal = [&](const std::string& old, const std::string& with) {
    return refusal_of("a.cfg", sample_with("detector.cfg", old, with));
  };
  EXPECT_THAT(refusal("[maxpool]", "[lstm]"), HasSubstr("line 20: '[lstm]' is not a layer"));
  EXPECT_THAT(refusal("filters=32", "filters=3x"), HasSubstr("line 10: 'filters=3x' must be"));
  EXPECT_THAT(refusal("stride=32", "stride=0"), HasSubstr("line 21"));
  EXPECT_THAT(refusal("stride=32", "Stride=32"),
              HasSubstr("line 21: 'stride=32' is typed with capitals"));
  EXPECT_THAT(refusal("layers=-1", "layers=7"), HasSubstr("line 15: layer '1': it reads a layer"));
  EXPECT_THAT(refusal("classes=1", "classes=2"), HasSubstr("need filters=21"));
  EXPECT_THAT(refusal("subdivisions=16", "subdivisions=128"), HasSubstr("more than batch=64"));
  EXPECT_THAT(refusal("width=416", ""), HasSubstr("lacks width"));
  EXPECT_THAT(refusal("pad=1", "xnor=1"), HasSubstr("'xnor=1' changes memory"));
  EXPECT_THAT(refusal("[maxpool]", "[connected]"), HasSubstr("set random=0"));
  std::string endless = "[net]\n";
  for (int i = 0; i <= kMostModelLayers; ++i) endless += "[dropout]\n";
  EXPECT_THAT(refusal_of("a.cfg", endless), HasSubstr("more than 20000 layers"));
  EXPECT_THAT(refusal_of("a.cfg", std::string(kLargestTextModelBytes + 1, ' ')),
              HasSubstr("larger than 16"));
}

TEST_F(ModelFiles, TheForkIsNotedAndJudgedAtItsLargestSize) {
  const std::string trial = "trial -d sim:h200 -w " + sample_model("detector.cfg");
  EXPECT_THAT(oombench(trial).out, HasSubstr("unchecked"));
  EXPECT_EQ(peak_of("a.cfg", sample_with("detector.cfg", "batch_normalize", "cbn")),
            sample_peak("detector.cfg"));
  EXPECT_EQ(sample_peak("detector.cfg", {"width=608", "height=608"}),
            sample_peak("detector.cfg", {"width=896", "height=896", "multiscale=false"}));
}

TEST_F(ModelFiles, ATrialTakesTheFilesBatchAndNamesTheLinesToChange) {
  const std::string options =
      " -d sim:ideal --capacity 700MiB --workspace none --json -w " + sample_model("detector.cfg");
  const Finished trial = oombench("trial" + options);
  EXPECT_EQ(trial.status, 1) << trial.err;
  EXPECT_EQ(trial.json()["batch"], 4);
  EXPECT_EQ(trial.json()["remedies"]["tried"][0]["advice"],
            "batch=64 (line 2) subdivisions=32 (line 3)");
  EXPECT_EQ(shell(trial.json()["failure"]["reproduce"]).status, 1);

  const Finished run = oombench("run --steps 100 --out " + folder / "run.json" + options);
  EXPECT_EQ(schema_errors(run.out), "");
  EXPECT_THAT(oombench("merge " + folder / "run.json").out, HasSubstr("unchecked"));
  EXPECT_EQ(oombench("run -d sim:t4 --steps 10 --out " + folder / "t4.json -w " +
                     sample_model("detector.cfg"))
                .status,
            0);
  EXPECT_EQ(oombench("publish " + folder / "t4.json --out " + folder / "site").status, 0);
  EXPECT_THAT(content_of(folder / "site/tables.md"), HasSubstr("unchecked"));
  EXPECT_THAT(oombench("trial -w resnet50").err, HasSubstr("--batch is required"));
}

TEST(LayeredLimits, NoBatchIsSafeThatTheFrameworkCannotIndex) {
  // The first convolution of CaffeNet has 290,400 outputs an image.
  const Finished run = oombench("run -w caffenet -p mode=infer -d sim:h200 --steps 10 --json");
  EXPECT_EQ(run.json()["cells"][0]["safe"][0]["batch"], 7394);
  EXPECT_THAT(run.json()["cells"][0]["notes"].dump(), HasSubstr("2^31"));
  EXPECT_THAT(oombench("trial -w caffenet -d sim:h200 --batch 7395").err,
              HasSubstr("at most 7394"));
  EXPECT_EQ(largest_batch(*spec_for("yolov3-tiny", 1).job), INT32_MAX / (16 * 608 * 608));
  EXPECT_THROW(spec_for("yolov3", 1, {"size=8192"}), InvalidNetwork);
}

TEST(LayeredLimits, ATestNetThatNeverRanIsNoted) {
  const std::string run = "run -w caffenet -p test_initialization=false -d sim:gtx-980-ti --steps ";
  EXPECT_THAT(oombench(run + "999").out, HasSubstr("so none ran"));
  EXPECT_THAT(oombench(run + "1000").out, testing::Not(HasSubstr("so none ran")));
}

TEST_F(ModelFiles, AnyLayerWithALossWeightMakesANetTrain) {
  const std::string net = R"(input: "x" input_shape { dim: 2 dim: 9 }
      layer { type: "InnerProduct" bottom: "x" top: "y" inner_product_param { num_output: 3 } )";
  EXPECT_EQ(peak_of("a.prototxt", net + "loss_weight: 1 }"),
            peak_of("a.prototxt", net + "}", {"mode=train"}));
  EXPECT_LT(peak_of("a.prototxt", net + "}"), peak_of("a.prototxt", net + "}", {"mode=train"}));
}

TEST_F(ModelFiles, ACfgThatEitherDarknetCouldRunGetsTheLargerSizes) {
  const std::string cfg =
      folder.write("plain.cfg", replaced_everywhere(sample_with("detector.cfg", "mish", "leaky"),
                                                    "groups=2\ngroup_id=1", ""));
  const auto run_at = [&](const std::string& width) {
    return oombench(fmt::format("run -d sim:t4 --steps 100 -w {} -p width={} -p height={} "
                                "-p multiscale=true",
                                cfg, width, width))
        .out;
  };
  EXPECT_THAT(run_at("608"), HasSubstr("was taken as AlexeyAB's fork does"));
  EXPECT_THAT(run_at("320"), HasSubstr("was taken as pjreddie's Darknet does"));
}

TEST(OnnxFiles, InferenceComesWithItsWarning) {
  const std::string trial = "trial -d sim:t4 --batch 2 -w " +
                            (source_folder() / "tests/data/onnx/resnet18.bare.onnx").string();
  EXPECT_THAT(oombench(trial + " -p mode=infer").out, HasSubstr("holds back 25%"));
  const auto safe_with = [&](const std::string& options) {
    const std::string run = "run --json -p mode=infer --steps 3 -d sim:t4 --capacity 1GiB -w ";
    return oombench(run + trial.substr(trial.rfind(' ')) + options).json()["cells"][0]["safe"][0];
  };
  EXPECT_EQ(safe_with("")["batch"], safe_with(" --headroom 25%")["batch"]);
  EXPECT_LT(safe_with("")["batch"], safe_with(" --headroom 5%")["batch"]);
  const std::string run =
      "run -p mode=infer --steps 3 --capacity 1GiB -d sim:t4 -w" + trial.substr(trial.rfind(' '));
  EXPECT_THAT(oombench(run).out, HasSubstr("with 25% of memory held back"));
  EXPECT_THAT(oombench(run + " -d sim:l4 -w resnet18").out,
              HasSubstr("with 5% or 25% of memory held back"));
  EXPECT_THAT(oombench(trial).out,
              testing::AllOf(HasSubstr("Survived"), testing::Not(HasSubstr("NOTE"))));
}

TEST_F(ModelFiles, TheThreeCaffeSyntaxesAgree) {
  const Bytes today = peak_of("a.prototxt", R"(
      layer { type: "Data" top: "x" top: "y" data_param { batch_size: 4 } transform_param { crop_size: 9 } }
      layer { name: "c" type: "Convolution" bottom: "x" top: "c" convolution_param { num_output: 5 kernel_size: 3 stride: 2 } }
      layer { type: "SoftmaxWithLoss" bottom: "c" bottom: "y" })");
  EXPECT_EQ(today, peak_of("a.prototxt", R"(
      layers { type: DATA top: "x" top: "y" data_param { batch_size: 4 crop_size: 9 } }
      layers { name: "c" type: CONVOLUTION bottom: "x" top: "c" blobs_lr: 1 convolution_param { num_output: 5 kernel_size: 3 stride: 2 } }
      layers { type: SOFTMAX_LOSS bottom: "c" bottom: "y" })"));
  EXPECT_EQ(today, peak_of("a.prototxt", R"(
      layers { layer { type: "data" batchsize: 4 cropsize: 9 } top: "x" top: "y" }
      layers { layer { name: "c" type: "conv" num_output: 5 kernelsize: 3 stride: 2 } bottom: "x" top: "c" }
      layers { layer { type: "softmax_loss" } bottom: "c" bottom: "y" })",
                           {"caffe=1.0"}));
}

TEST_F(ModelFiles, ASolverFindsItsNetAndTheAnswerCoversBothBatches) {
  EXPECT_EQ(sample_peak("solver.prototxt"),
            sample_peak("every_layer.prototxt", {"optimizer=adam", "test_interval=2"}));
  const Finished run = oombench("run -d sim:ideal --capacity 10MiB --steps 10 -w " +
                                sample_model("solver.prototxt"));
  EXPECT_THAT(run.out, HasSubstr("for TRAIN (every_layer.prototxt, line 5), with batch_size: 3 for "
                                 "TEST (every_layer.prototxt, line 9)"));
  EXPECT_THAT(refusal_of("s.prototxt", R"(net: "no/such.prototxt")"),
              HasSubstr("'no/such.prototxt' was not found"));
}

TEST_F(ModelFiles, ABadPrototxtIsRefusedByNameAndLine) {
  const auto refusal = [&](const std::string& old, const std::string& with) {
    return refusal_of("a.prototxt", sample_with("every_layer.prototxt", old, with));
  };
  EXPECT_THAT(refusal(R"("PReLU")", R"("ROIPooling" roi_pooling_param { h: 7 })"),
              HasSubstr("line 17: layer 'prelu': 'ROIPooling' is not a type"));
  EXPECT_THAT(refusal("stride: 2", "strid: 2"),
              HasSubstr("line 27: oombench does not know the field 'strid'"));
  EXPECT_THAT(refusal("num_output: 8", "num_output: 8 num_output: 9"),
              HasSubstr("line 13: Non-repeated"));
  EXPECT_THAT(refusal("crop_size: 16", ""), HasSubstr("give -p height=N"));
  EXPECT_THAT(refusal(R"(bottom: "pool")", R"(bottom: "pol")"), HasSubstr("line 28: layer 'mean'"));
  EXPECT_THAT(refusal("source: \"test.txt\"", "is_color: false"),
              HasSubstr("'conv1.0' has one shape"));
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += "a {";
  EXPECT_THAT(refusal_of("a.prototxt", nested), HasSubstr("too deep"));
}

TEST_F(ModelFiles, AFilesTextCannotDriveTheTerminal) {
  const std::string file = folder.write("a\x1b[2J.cfg", "[net]\n\x1b[31m");
  const Finished finished = oombench("trial -w '" + file + "'");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("line 2"), testing::Not(HasSubstr("\x1b"))));
}

std::vector<std::int64_t> flat_sizes(const std::string& text) {
  std::vector<std::int64_t> flat;
  for (const auto& row : parse_image_sizes(text).rows)
    flat.insert(flat.end(), {row.values[0], row.values[1], row.weight});
  return flat;
}

TEST(ImageSizes, AQuoteInsideAFieldIsText) {
  const Distribution sizes = parse_image_sizes(
      "name,note,width,height\n5\" disk,3\" wide,640,480\n\"a,\"\"b\"\"\n\",,\"800\",600");
  ASSERT_EQ(sizes.rows.size(), 2);
  EXPECT_THAT(sizes.rows[0].values, ::testing::ElementsAre(640, 480));
  EXPECT_THAT(sizes.rows[1].values, ::testing::ElementsAre(800, 600));
}

TEST(ImageSizes, MeanTheSameHoweverTheyAreSaved) {
  for (const char* text : {"width,height\n640,480\n30,40\n640,480",
                           "Height;Width;Count\r\n480;640,0;2\r\n;;\r\n40;30;1\r\n",
                           "My images, 2026\n\nname\timg_w\tImage Height (px)\na\t30\t40\n# "
                           "two\nb\t640\t480\nc\t640.0\t4.8E+02",
                           "file, w, h, count\r\"a,\"\"b\n\", \"640\", 480, 2\r5\" disk,30,40,1"}) {
    EXPECT_THAT(flat_sizes(text), testing::ElementsAre(30, 40, 1, 640, 480, 2)) << text;
  }
}

TEST(ImageSizes, AreRefusedWhereTheyCouldBeMisread) {
  for (const auto& entry :
       std::map<std::string, std::string>{{"640,480", "needs a header"},
                                          {"width,height", "no image"},
                                          {"n,w,h\na,1,2\nTotal,1,2", "line 3 sums up"},
                                          {"width,height\n1,024,768", "line 2 has more fields"},
                                          {"width;height\n\n1.5;768", "line 3: width"},
                                          {"width,height\n640", "line 2: height"},
                                          {"w,h,width\n1,2,3", "more than one width"},
                                          {"w,h\n\"1,2", "never closed"},
                                          {"w,h\n0,5", "line 2: width"}}) {
    EXPECT_THAT([&] { parse_image_sizes(entry.first); },
                testing::ThrowsMessage<UsageError>(HasSubstr(entry.second)));
  }
}

TEST_F(ModelFiles, ATableOfVoxelsReplacesTheCountedFrames) {
  const auto peak_with = [&](const std::string& row) {
    const std::string file =
        folder.write("voxels.csv", "level0,level1,level2,level3,level4\n" + row);
    return peak_requested(spec_for("minkunet", 2, {"sizes=" + file}));
  };
  EXPECT_GT(peak_with("400000,200000,100000,40000,16000"),
            3 * peak_with("40000,20000,10000,4000,1600"));
}

TEST_F(ModelFiles, ATableOfSizesReplacesCocoAndTheCrop) {
  const std::string sizes = "sizes=" + folder.write("one.csv", "width,height\n320,320");
  EXPECT_EQ(peak_requested(spec_for("resnet50", 2, {sizes})),
            peak_requested(spec_for("resnet50", 2, {"size=320"})));
  EXPECT_EQ(peak_requested(spec_for("retinanet", 2, {sizes})),
            peak_requested(spec_for("retinanet", 2, {"height=320", "width=320"})));
  EXPECT_THROW(spec_for("yolov3", 2, {sizes}), UsageError);
  EXPECT_EQ(peak_requested(spec_for("resnet50", 2, {sizes, "max_side=160"})),
            peak_requested(spec_for("resnet50", 2, {"size=160"})));
  EXPECT_THAT(oombench("trial -w resnet50 --batch 96 -d sim:t4 -p " + sizes).out,
              HasSubstr("resize inputs to at most 256 pixels"));
  for (const Workload& workload : workloads_for({})) {
    if (!workload.takes_image_sizes || !workload.sizes_are_of_images()) continue;
    const TrialSpec spec = spec_for(workload.name, 2, {"sizes=" + sample_model("sizes.csv")});
    EXPECT_TRUE(compile(*spec.job, 2).varies()) << workload.name;
  }
}

}  // namespace
}  // namespace oombench::test
