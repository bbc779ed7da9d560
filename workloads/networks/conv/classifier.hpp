#pragma once

#include <functional>
#include <string>

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

/// Turns a batch of images into scores for `classes` classes.
using Classifier = std::function<Tensor(Tensor images, std::int64_t classes)>;

/// From (batch, anything...) to (batch, features).
Tensor flatten_features(Tensor maps);

/// A classifier trained with cross entropy on square crops, or on the user's images as they are.
/// The side of a crop is rounded up to a `multiple`.
Workload image_classification(std::string name, std::string summary, Classifier classifier,
                              std::int64_t multiple = 1);

}  // namespace oombench::inline workloads
