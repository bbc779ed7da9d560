#include "harness/gpu/worker/operator_tour.hpp"

#include "harness/engine/trial/trial.hpp"
#include "harness/gpu/worker/cuda_device.hpp"
#include "workloads/core/graph/layers.hpp"

namespace oombench::gpu {
namespace {

Tensor image_loss(Builder& net) {
  const Tensor each = net.for_each_sample([&] { return Tensors{net.input({1, 8, 14, 15})}; })[0];
  Tensor x =
      conv_bn_relu("plain", stack_samples(each, {Dim::batch(), 8, 16, 16}), 16, square(3, 1, 1));
  x = max_pool("pool", x, square(3, 2, 1));
  x = convolution(
      "grouped", x, 16,
      {.kernel = all_axes(3), .padding = all_axes(2), .dilation = all_axes(2), .groups = 4});
  x = concat({convolution("transposed", x, 8, enlarging(2)), resize(x, 16, 16)}, 1);
  const Tensor volume =
      convolution("volume", view(x, {Dim::batch(), 8, 3, 16, 16}), 8, square(3, 2, 1));

  const Tensor boxes = upload(net, {40, 4}, DType::f32, 16);
  const Tensor regions = window(gather(boxes, nms(boxes, 6, 0.5)), 1, -1, 5);
  const Tensor crops = view(roi_align(x, regions, 2, 1), {6, std::int64_t{24} * 2 * 2});
  const Tensor scores = linear("scores", crops, 8);
  const Tensor rows = select(upload(net, {12}, DType::u8, 2), 3);
  const Tensor placed = put(zeros_like(scores, {12, 8}), window(scores, 0, 0, 3), rows);
  const Tensor class_loss = cross_entropy(placed, upload(net, {12}, DType::i64, 8));
  return class_loss + mean(unary(Unary::sigmoid, volume));
}

Tensor point_loss(Builder& net) {
  const Tensor points = upload(net, {Dim::batch(), 32, 3});
  const Tensor centres = gather(points, farthest_points(points, 8), 1, 1);
  const Tensor features = convolution("lifted", permute(points, {0, 2, 1}), 8, square(1));
  const Tensor grouped = gather(features, neighbours(centres, points, 4).indices, 2, 1);
  const Tensor pooled = squeeze(max_along(grouped, 3).values, 3);
  const Tensor affinity = matmul(pooled, features, {.left = true});
  const Tensor best = gather(affinity, top_k(detach(affinity), 4).indices, 2, 2);
  const Tensor scaled = best * net.weight("scale", {4});
  return pointwise_loss(Loss::smooth_l1, scaled, upload(net, scaled.shape()));
}

Tensor token_loss(Builder& net) {
  const Tensor tokens = upload(net, {2, 40, 8});
  const Tensor queries = unary(Unary::gelu, linear("queries", tokens, 64) + -0.25);
  const Tensor keys = unary(Unary::silu, linear("keys", tokens, 64) + -0.25);
  const Tensor mixed = attention(queries, keys, linear("values", tokens, 64));
  const Tensor pairs = upload(net, {3, 50}, DType::i32, 120);
  const Tensor voxels = sparse_convolution("sparse", view(mixed, {80, 64}), 8, 3, pairs);
  return mean(voxels * upload(net, voxels.shape()));
}

/// Sizes at which the fast paths need several blocks, or several turns of one. No sum here may
/// cancel to zero, as a bias's gradient does before a batch norm: only its rounding would be left.
Tensor large_loss(Builder& net) {
  const Tensor rows = upload(net, {1100, 8});
  const Tensor scores = linear("long", rows, 8);
  const Tensor line = view(scores, {1, 8800});
  const Tensor wide = log_softmax(view(scores, {8, 1100}));
  const Tensor mask = upload(net, {9000}, DType::u8, 2);
  net.hold({select(mask, 4000), sum(convert(mask, DType::i64)), top_k(detach(line), 300).values,
            nms(upload(net, {200, 4}, DType::f32, 16), 100, 0.3), mean(upload(net, {300'000}))});
  const Tensor normal = batch_norm("rows", rows);
  const Tensor layered = layer_norm(scores, {net.weight("gain", {8}), net.weight("offset", {8})});
  return mean(max_along(scores + normal, 0).values) + mean(wide) + mean(layered * rows);
}

}  // namespace

Job operator_tour(const JobOptions& options) {
  Job job{.options = options};
  Builder net(job.graph, true);
  const Tensor first = image_loss(net);
  const Tensor second = first + point_loss(net);
  const Tensor third = second + token_loss(net);
  net.set_results({third + large_loss(net)});
  return job;
}

void run_operator_tour(const JobOptions& options, engine::WorkspaceSource& workspace,
                       engine::Executor& executor) {
  const engine::TrialSpec spec{.job = std::make_shared<const Job>(operator_tour(options)),
                               .batch = 2,
                               .steps = 2,
                               .compute = engine::Compute::all};
  CudaDevice device;
  const auto allocator =
      engine::make_allocator({engine::AllocatorKind::direct}, device, spec.device);
  if (engine::run_trial(spec, {device, *allocator, workspace, &executor}).failure) {
    throw Inconclusive("the card has too little free memory to run even a tiny network");
  }
}

}  // namespace oombench::gpu
