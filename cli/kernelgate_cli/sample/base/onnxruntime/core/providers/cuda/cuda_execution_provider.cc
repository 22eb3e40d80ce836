#include "core/framework/op_kernel.h"

namespace onnxruntime::cuda {

Status RegisterCudaKernels(KernelRegistry& kernel_registry) {
  static const BuildKernelCreateInfoFn table[] = {
      BuildKernelCreateInfo<ONNX_OPERATOR_KERNEL_CLASS_NAME(kCudaExecutionProvider, kOnnxDomain, 13, MatMul)>,
  };
  for (auto& row : table) {
    ORT_RETURN_IF_ERROR(kernel_registry.Register(row()));
  }
  return Status::OK();
}

}  // namespace onnxruntime::cuda
