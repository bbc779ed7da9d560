#include "workloads/networks/detection/task_aligned_loss.hpp"

namespace oombench::inline workloads {
namespace {

constexpr std::int64_t kCellsPerObject = 10;
/// The share of the cells that lie inside an object's box. It is an assumption.
constexpr std::int64_t kPercentInside = 2;
/// What complete IoU has alive at once, with one value for each pair of boxes.
constexpr int kOverlapTemporaries = 16;

/// Whether each cell lies inside each box, as (batch, objects, cells). Each side is compared apart.
Tensor cells_inside(Tensor objects, Tensor cells) {
  const Tensor zero = full(objects.net(), {}, DType::f32, 0);
  const Tensor side = window(objects, 2, 0, 1);
  const Tensor inside = binary(Binary::greater, cells - side, zero);
  for (int other = 1; other < 4; ++other)
    objects.net().hold({inside, binary(Binary::greater, cells - side, zero)});
  return inside;
}

/// Both are (batch, objects, cells), though they are computed only for the pairs that are `inside`.
std::pair<Tensor, Tensor> overlaps_and_alignment(Tensor inside, Tensor boxes, const Dim& pairs) {
  Builder& net = inside.net();
  const Tensor weighted = convert(inside, DType::f32);
  const Tensor wanted = convert(weighted, DType::u8);
  const Tensor indices = select(wanted, 3 * pairs);
  const Tensor scores = upload(net, {pairs});
  const Tensor rows = view(boxes, {boxes.size(0) * boxes.size(1), 4});
  Tensors temporaries = {gather(rows, narrow(indices, 0, pairs)), upload(net, {pairs, 4})};
  for (int i = 0; i < kOverlapTemporaries; ++i) temporaries.push_back(scores * 0.5);
  net.hold(temporaries);

  const Tensor overlaps = full(net, inside.shape(), DType::f32, 0);
  const Tensor alignment = full(net, inside.shape(), DType::f32, 0);
  net.hold({wanted, indices, scores, temporaries.back(), weighted});
  return {overlaps, alignment};
}

struct Assignment {
  Tensor boxes;       ///< (batch, cells, 4)
  Tensor scores;      ///< (batch, cells, classes)
  Tensor foreground;  ///< (batch, cells)
};

Assignment assign(Tensor chances, Tensor boxes, const Dim& instances) {
  Builder& net = boxes.net();
  const auto layer = net.layer("assigner");
  const Dim batch = boxes.size(0);
  const Dim cells = boxes.size(1);
  const Tensor objects = upload(net, {batch, max_over_samples(instances), 4});
  const Tensor inside = cells_inside(objects, upload(net, {cells}));
  const Dim pairs = sum_over_samples(instances) * cells * kPercentInside / 100;
  const auto [overlaps, alignment] = overlaps_and_alignment(inside, boxes, pairs);

  const Indexed best = top_k(alignment, kCellsPerObject);
  const Tensor chosen = full(net, inside.shape(), DType::u8, 1);
  net.hold({convert(chosen, DType::u8), best.values, best.indices, inside});

  // A cell that several objects chose goes to the one that it overlaps most. To count them, the
  // whole mask is widened to 64 bits, and in a crowded image that is the peak of the step.
  const Tensor claims = sum(convert(chosen, DType::i64), {1});
  const Tensor owner = max_along(overlaps, 1).indices;
  const Tensor is_owner = full(net, inside.shape(), DType::u8, 1);
  const Tensor assigned = is_owner * chosen;
  const Tensor foreground = squeeze(max_along(assigned, 1).values, 1);
  net.hold({claims, is_owner, chosen});

  const Tensor wanted_boxes = gather(objects, squeeze(owner, 1), 1, 1);
  const Tensor one_hot = full(net, chances.shape(), DType::u8, 1) * unsqueeze(foreground, 2);
  const Tensor wanted_scores = one_hot * upload(net, {batch, cells, 1});
  net.hold({assigned, alignment, overlaps, boxes, chances});
  return {wanted_boxes, wanted_scores, foreground};
}

/// Only foreground cells have a loss on their box, and one on their bins.
Tensor foreground_loss(Tensor bins, Tensor boxes, const Assignment& wanted, const Dim& count) {
  Builder& net = boxes.net();
  const Tensor cells = select(wanted.foreground, count);
  const auto of_foreground = [&](Tensor x) {
    return gather(view(x, {x.size(0) * x.size(1), x.size(2)}), cells);
  };
  const Tensor in_cells = wanted.boxes * 0.125;
  const Tensor weights = sum(of_foreground(wanted.scores), {1});
  const Tensor predicted = of_foreground(boxes);
  const Tensor errors = loss_of_each_element(Loss::smooth_l1, predicted, of_foreground(in_cells));
  const Tensor box_loss = mean(errors * weights);

  const Tensor distances = in_cells + 0.5;
  const Tensor rows = view(of_foreground(bins), {count * 4, kSideBins});
  const Tensor bin_loss = cross_entropy(rows, upload(net, {count * 4}, DType::i64, kSideBins));
  net.hold({distances, in_cells});
  return box_loss + bin_loss;
}

}  // namespace

// Log-softmax stands in for softmax, which saves the same tensor.
Tensor expected_sides(Tensor bins) {
  const Dim sides = bins.size(0) * bins.size(1) * 4;
  const Tensor shares = log_softmax(view(bins, {sides, kSideBins}));
  // cuBLAS does the product with a vector. Its gradient, like that of a sum, does without cuBLAS.
  const Tensor product = matmul(detach(shares), bins.net().constant("bins", {kSideBins, 1}));
  const Tensor expected = add_in_place(product, mean(shares, {1}));
  return view(expected, {bins.size(0), bins.size(1), 4});
}

Tensor task_aligned_loss(Tensor sides, Tensor scores, const Dim& instances) {
  Builder& net = sides.net();
  const auto phase = net.phase(Phase::loss);
  const auto layer = net.layer("loss");
  const Tensor bins = permute(sides, {0, 2, 1});
  const Tensor logits = permute(scores, {0, 2, 1});
  const Tensor boxes = expected_sides(bins) + 0.5;

  const Tensor chances = unary(Unary::sigmoid, detach(logits));
  const Assignment wanted = assign(chances, convert(detach(boxes), DType::f32), instances);
  const Tensor losses = loss_of_each_element(Loss::logit_cross_entropy, logits, wanted.scores);
  const Tensor class_loss = mean(losses);
  const Dim count = sum_over_samples(min(instances * kCellsPerObject, sides.size(2)));
  const Tensor loss = class_loss + foreground_loss(bins, boxes, wanted, count);
  net.hold({bins, logits, boxes, losses, wanted.boxes, wanted.scores});
  return loss;
}

}  // namespace oombench::inline workloads
