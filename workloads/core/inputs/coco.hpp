#pragma once

#include "workloads/core/inputs/inputs.hpp"

// The COCO data set (cocodataset.org, annotations under CC BY 4.0), as far as memory can tell.

namespace oombench::inline workloads {

/// Width and height of the 117,263 images of train2014 and val2014 less the 5,000 held out.
Distribution coco_image_sizes(Grouping grouping);

/// Objects in an image. No histogram is published, so this one is fitted to what is: mean 7.3,
/// median 4, 99% of images with at most 33, and 93 at the most.
Distribution coco_instance_counts();

/// Objects in a mosaic of four such images, after its random crop. The share of each image's
/// objects that is left comes from runs of Ultralytics' own augmentation.
Distribution coco_mosaic_instance_counts();

}  // namespace oombench::inline workloads
