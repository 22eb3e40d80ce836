#include "core/framework/op_kernel.h"

namespace onnxruntime::cuda {

ONNX_OPERATOR_KERNEL_EX(
    MatMul, kOnnxDomain, 13, kCudaExecutionProvider,
    (*KernelDefBuilder::Create()).TypeConstraint("T", BuildKernelDefConstraints<float, MLFloat16>()),
    MatMul);

}  // namespace onnxruntime::cuda
