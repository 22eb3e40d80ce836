#include "core/framework/op_kernel.h"

namespace onnxruntime {

using IndexTypes = TypeList<int32_t, int64_t>;

ONNX_CPU_OPERATOR_VERSIONED_KERNEL(
    Gather, 1, 12,
    KernelDefBuilder()
        .TypeConstraint("T", DataTypeImpl::AllTensorTypes())
        .TypeConstraint("Tind", BuildKernelDefConstraintsFromTypeList<IndexTypes>()),
    Gather);

ONNX_CPU_OPERATOR_KERNEL(
    Gather, 13,
    KernelDefBuilder()
        .TypeConstraint("T", DataTypeImpl::AllTensorTypes())
        .TypeConstraint("Tind", BuildKernelDefConstraintsFromTypeList<IndexTypes>()),
    Gather);

}  // namespace onnxruntime
