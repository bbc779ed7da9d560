#include "workloads/networks/catalogue.hpp"

#include "workloads/networks/conv/caffe_nets.hpp"
#include "workloads/networks/conv/convnext.hpp"
#include "workloads/networks/conv/mobilenet.hpp"
#include "workloads/networks/conv/resnet.hpp"
#include "workloads/networks/conv/unet3d.hpp"
#include "workloads/networks/conv/vgg.hpp"
#include "workloads/networks/conv/vit.hpp"
#include "workloads/networks/detection/fast_mask_rcnn.hpp"
#include "workloads/networks/detection/faster_rcnn.hpp"
#include "workloads/networks/detection/mask_rcnn.hpp"
#include "workloads/networks/detection/retinanet.hpp"
#include "workloads/networks/detection/yolo.hpp"
#include "workloads/networks/detection/yolov8.hpp"
#include "workloads/networks/pointcloud/centerpoint.hpp"
#include "workloads/networks/pointcloud/dgcnn.hpp"
#include "workloads/networks/pointcloud/minkunet.hpp"
#include "workloads/networks/pointcloud/pointnet2.hpp"
#include "workloads/networks/pointcloud/pointpillars.hpp"
#include "workloads/networks/pointcloud/second.hpp"
#include "workloads/networks/pointcloud/v2b.hpp"

namespace oombench::inline workloads {

const std::vector<Workload>& catalogue() {
  static const std::vector<Workload> workloads = {
      // conv
      resnet18(), resnet50(), resnet101(), resnet152(), vgg16(), mobilenet_v2(), caffenet(),
      resnet50_caffe(), convnext_tiny(), vit_b_16(), unet3d(),
      // detection
      mask_rcnn(), retinanet(), fast_mask_rcnn(), yolov3(), yolov3_tiny(), faster_rcnn(), yolov8(),
      // pointcloud
      v2b(), pointnet2(), dgcnn(), pointpillars(), second(), centerpoint(), minkunet()};
  return workloads;
}

}  // namespace oombench::inline workloads
