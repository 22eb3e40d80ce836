#include "core/framework/op_kernel.h"

namespace onnxruntime {

using Numbers = TypeList<float, double, MLFloat16, int8_t, int32_t, int64_t, uint8_t>;
using Elements = boost::mp11::mp_push_back<Numbers, bool, std::string>;

const std::vector<MLDataType>& DataTypeImpl::AllTensorTypes() {
  static const auto types = BuildKernelDefConstraintsFromTypeList<Elements>();
  return types;
}

}  // namespace onnxruntime
