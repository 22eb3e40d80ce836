#include "core/framework/op_kernel.h"

namespace onnxruntime {

#define REGISTER_ACTIVATION_UNTIL(op, since, until, type)                        \
  ONNX_CPU_OPERATOR_VERSIONED_TYPED_KERNEL(                                      \
      op, since, until, type,                                                    \
      KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<type>()), \
      op<type>)

#define REGISTER_ACTIVATION(op, since, type)                                     \
  ONNX_CPU_OPERATOR_TYPED_KERNEL(                                                \
      op, since, type,                                                           \
      KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<type>()), \
      op<type>)

REGISTER_ACTIVATION_UNTIL(Relu, 6, 12, float)
REGISTER_ACTIVATION_UNTIL(Relu, 13, 13, float)
REGISTER_ACTIVATION(Relu, 14, float)
REGISTER_ACTIVATION(Relu, 14, double)

REGISTER_ACTIVATION_UNTIL(Sigmoid, 6, 12, float)
REGISTER_ACTIVATION(Sigmoid, 13, float)

}  // namespace onnxruntime
