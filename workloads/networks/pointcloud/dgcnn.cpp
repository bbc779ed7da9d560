// DGCNN (Wang et al., 2019), with the layers that mmdetection3d trains to segment S3DIS. Neighbours
// are found as the authors find them, from the full matrix of distances.

#include "workloads/networks/pointcloud/dgcnn.hpp"

#include "workloads/frameworks/parameters.hpp"
#include "workloads/networks/pointcloud/point_layers.hpp"

namespace oombench::inline workloads {
namespace {

constexpr double kDgcnnSlope = 0.2;

Tensor edge_convolution(std::string_view name, Tensor x, int k, const Widths& widths) {
  const auto layer = x.net().layer(name);
  const auto block = x.net().block();
  return pool_axis(shared_mlp("mlp", edge_features(x, k), widths, kDgcnnSlope), 3);
}

/// Puts a summary of the whole cloud beside each point's features.
Tensor with_global_features(Tensor local) {
  const auto layer = local.net().layer("aggregation");
  const Tensor summary = max_along(shared_mlp("mlp", local, {1024}, kDgcnnSlope), 2).values;
  return concat({repeat(summary, {local.size(0), 1024, local.size(2)}), local}, 1);
}

void define_dgcnn(Builder& net, Inputs& /*inputs*/, const Arguments& arguments) {
  const auto k = static_cast<int>(arguments.number("neighbours"));
  // Position in the block, colour, and position in the room.
  const Tensor points = net.input({Dim::batch(), 9, arguments.number("points")});

  const Tensor first = edge_convolution("edge1", points, k, {64, 64});
  const Tensor second = edge_convolution("edge2", first, k, {64, 64});
  const Tensor third = edge_convolution("edge3", second, k, {64});
  const Tensor local = [&] {
    const auto layer = net.layer("aggregation");
    return concat({first, second, third}, 1);
  }();
  const Tensor hidden = shared_mlp("head", with_global_features(local), {512, 256}, kDgcnnSlope);
  net.set_results({segment_points(hidden, arguments.number("classes"))});
}

}  // namespace

Workload dgcnn() {
  return {.name = "dgcnn",
          .family = "pointcloud",
          .summary = "DGCNN segmenting S3DIS; its distance matrices are points by points",
          .parameters = with_eager_parameters(
              {number("points", 4096, 128, 1 << 20, "points in each cloud"),
               number("neighbours", 20, 1, 128, "edges from each point"),
               number("classes", 13, 2, 10'000, "classes that a point can have")}),
          .define = define_dgcnn};
}

}  // namespace oombench::inline workloads
