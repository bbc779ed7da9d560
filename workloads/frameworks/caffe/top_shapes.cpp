#include "workloads/frameworks/caffe/top_shapes.hpp"

#include <algorithm>
#include <numeric>

namespace oombench::inline workloads {
namespace {

/// In a Caffe net, only the first extent of a blob follows the batch.
std::int64_t fixed(const Dim& extent) { return extent.constant().value(); }

}  // namespace

int caffe_axis(const CaffeLayer& layer, Tensor x) {
  const int axis = layer.axis < 0 ? layer.axis + x.rank() : layer.axis;
  x.net().require(axis >= 1 && axis < x.rank(),
                  "its axis must be one of the bottoms', and not the batch");
  return axis;
}

Shape deconvolved_shape(const CaffeLayer& layer, Tensor x) {
  x.net().require(x.rank() == 4, "a deconvolution needs a blob of four axes");
  const Window& window = layer.window;
  Shape shape = {x.size(0), layer.outputs};
  for (int i = 0; i < 2; ++i) {
    shape.push_back((x.size(i + 2) - 1) * window.stride.at(i) +
                    Dim(window.kernel.at(i) - 1) * window.dilation.at(i) + 1 -
                    Dim(window.padding.at(i)) * 2);
    x.net().require(fixed(shape.back()) > 0, "its padding leaves no output");
  }
  return shape;
}

// 0 keeps an extent, and -1 takes what is left. A first extent that is spelt out is the batch.
Shape reshaped_shape(const CaffeLayer& layer, Tensor x) {
  Builder& net = x.net();
  const Shape from = x.shape();
  std::vector<std::int64_t> extents(layer.axis == 0 ? 0 : caffe_axis(layer, x), 0);
  extents.insert(extents.end(), layer.figures.begin(), layer.figures.end());
  net.require(extents.size() >= 2 && extents.size() <= 8, "its shape must have 2 to 8 axes");
  net.require(std::count(extents.begin(), extents.end(), -1) <= 1, "it has more than one dim: -1");
  std::int64_t left = fixed(element_count({from.begin() + 1, from.end()}));
  Shape shape = {from[0]};
  for (std::size_t axis = 1; axis < extents.size(); ++axis) {
    net.require(extents[axis] != 0 || axis < from.size(), "it keeps an axis that its bottom lacks");
    const std::int64_t extent = extents[axis] == 0 ? fixed(from[axis]) : std::abs(extents[axis]);
    net.require(left % extent == 0, "its shape does not fit its bottom");
    left /= extent;
    shape.emplace_back(extent);
  }
  const auto rest = std::find(extents.begin(), extents.end(), -1);
  net.require(left == 1 || rest != extents.end(), "its shape does not fit its bottom");
  if (left > 1) shape[rest - extents.begin()] = shape[rest - extents.begin()] * left;
  return shape;
}

Shape permuted_shape(const CaffeLayer& layer, Tensor x) {
  std::vector<std::int64_t> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<std::int64_t> order = layer.figures;
  for (const std::int64_t axis : axes) {
    if (std::count(order.begin(), order.end(), axis) == 0) order.push_back(axis);
  }
  x.net().require(order.size() == axes.size() && order[0] == 0,
                  "its order must name each axis once, and the batch first");
  Shape shape;
  for (const std::int64_t axis : order) shape.push_back(x.size(static_cast<int>(axis)));
  return shape;
}

Shape cropped_shape(const CaffeLayer& layer, Tensor x, Tensor like) {
  const int first = caffe_axis(layer, x);
  const std::vector<std::int64_t>& offsets = layer.figures;
  x.net().require(like.rank() == x.rank(), "its bottoms differ in their number of axes");
  x.net().require(offsets.size() <= 1 || std::ssize(offsets) == x.rank() - first,
                  "it needs one offset, or one for each axis that it crops");
  Shape shape = x.shape();
  for (int axis = first; axis < x.rank(); ++axis) {
    const std::int64_t offset = offsets.empty() ? 0 : offsets[(axis - first) % offsets.size()];
    x.net().require(offset + fixed(like.size(axis)) <= fixed(x.size(axis)),
                    "its crop reaches beyond its first bottom");
    shape[axis] = like.size(axis);
  }
  return shape;
}

std::vector<Shape> sliced_shapes(const CaffeLayer& layer, Tensor x) {
  const int axis = caffe_axis(layer, x);
  const std::int64_t length = fixed(x.size(axis));
  const std::int64_t parts = std::ssize(layer.tops);
  std::vector<std::int64_t> ends = layer.figures;
  x.net().require(ends.empty() ? parts > 0 && length % parts == 0 : std::ssize(ends) + 1 == parts,
                  "its tops must divide its axis, or have a slice_point between each two");
  for (std::int64_t i = 1; layer.figures.empty() && i < parts; ++i)
    ends.push_back(i * (length / parts));
  ends.push_back(length);
  std::vector<Shape> shapes;
  std::int64_t start = 0;
  for (const std::int64_t end : ends) {
    x.net().require(end > start, "its slice points must rise, and lie inside its axis");
    shapes.emplace_back(x.shape())[axis] = end - start;
    start = end;
  }
  return shapes;
}

}  // namespace oombench::inline workloads
