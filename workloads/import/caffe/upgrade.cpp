#include "workloads/import/caffe/upgrade.hpp"

#include <map>

namespace oombench::inline workloads {
namespace {

std::string renamed(const std::string& type) {
  static const std::map<std::string, std::string> kNames = {
      {"ABSVAL", "AbsVal"},
      {"ACCURACY", "Accuracy"},
      {"accuracy", "Accuracy"},
      {"bnll", "BNLL"},
      {"CONCAT", "Concat"},
      {"concat", "Concat"},
      {"CONVOLUTION", "Convolution"},
      {"conv", "Convolution"},
      {"DATA", "Data"},
      {"data", "Data"},
      {"DECONVOLUTION", "Deconvolution"},
      {"SLICE", "Slice"},
      {"ARGMAX", "ArgMax"},
      {"EUCLIDEAN_LOSS", "EuclideanLoss"},
      {"SIGMOID_CROSS_ENTROPY_LOSS", "SigmoidCrossEntropyLoss"},
      {"DROPOUT", "Dropout"},
      {"dropout", "Dropout"},
      {"ELTWISE", "Eltwise"},
      {"EXP", "Exp"},
      {"FLATTEN", "Flatten"},
      {"flatten", "Flatten"},
      {"IMAGE_DATA", "ImageData"},
      {"INNER_PRODUCT", "InnerProduct"},
      {"innerproduct", "InnerProduct"},
      {"lrn", "LRN"},
      {"POOLING", "Pooling"},
      {"pool", "Pooling"},
      {"POWER", "Power"},
      {"RELU", "ReLU"},
      {"relu", "ReLU"},
      {"SIGMOID", "Sigmoid"},
      {"sigmoid", "Sigmoid"},
      {"SILENCE", "Silence"},
      {"SOFTMAX", "Softmax"},
      {"softmax", "Softmax"},
      {"SOFTMAX_LOSS", "SoftmaxWithLoss"},
      {"softmax_loss", "SoftmaxWithLoss"},
      {"SPLIT", "Split"},
      {"split", "Split"},
      {"TANH", "TanH"},
      {"tanh", "TanH"},
      {"THRESHOLD", "Threshold"}};
  const auto found = kNames.find(type);
  return found == kNames.end() ? type : found->second;
}

void take_settings(const prototxt::OldestLayer& oldest, prototxt::Layer& layer) {
  layer.set_name(oldest.name());
  layer.set_type(renamed(oldest.type()));
  prototxt::Operation operation;
  operation.set_num_output(oldest.num_output());
  operation.set_bias_term(oldest.biasterm());
  operation.add_kernel_size(oldest.kernelsize());
  operation.add_stride(oldest.stride());
  operation.add_pad(oldest.pad());
  operation.set_group(oldest.group());
  operation.set_pool(oldest.pool());
  *layer.mutable_convolution_param() = operation;
  *layer.mutable_pooling_param() = operation;
  *layer.mutable_inner_product_param() = operation;
  layer.mutable_data_param()->set_batch_size(oldest.batchsize());
  layer.mutable_data_param()->set_crop_size(oldest.cropsize());
  layer.mutable_concat_param()->set_concat_dim(static_cast<int>(oldest.concat_dim()));
}

}  // namespace

prototxt::Layer upgraded(const prototxt::OldLayer& old) {
  prototxt::Layer layer;
  static_cast<void>(layer.ParseFromString(old.SerializeAsString()));
  layer.set_type(renamed(std::string(prototxt::OldLayer::Type_Name(old.type()))));
  if (old.has_layer()) take_settings(old.layer(), layer);
  return layer;
}

}  // namespace oombench::inline workloads
