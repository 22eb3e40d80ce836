#include "core/framework/op_kernel.h"

namespace onnxruntime {

#define REGISTER_ROI_ALIGN(type)                                         \
  ONNX_CPU_OPERATOR_VERSIONED_TYPED_KERNEL(                              \
      RoiAlign, 10, 15, type,                                            \
      KernelDefBuilder()                                                 \
          .TypeConstraint("T1", DataTypeImpl::GetTensorType<type>())     \
          .TypeConstraint("T2", DataTypeImpl::GetTensorType<int64_t>()), \
      RoiAlign<type>)

REGISTER_ROI_ALIGN(float)
REGISTER_ROI_ALIGN(double)

ONNX_CPU_OPERATOR_TYPED_KERNEL(
    RoiAlign, 16, float,
    KernelDefBuilder()
        .TypeConstraint("T", DataTypeImpl::GetTensorType<float>())
        .TypeConstraint("T2", DataTypeImpl::GetTensorType<int64_t>()),
    RoiAlign<float>);

}  // namespace onnxruntime
