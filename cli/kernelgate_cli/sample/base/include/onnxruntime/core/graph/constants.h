#pragma once

namespace onnxruntime {

constexpr const char* kOnnxDomain = "";
constexpr const char* kMLDomain = "ai.onnx.ml";
constexpr const char* kMSDomain = "com.microsoft";

constexpr const char* kCpuExecutionProvider = "CPUExecutionProvider";
constexpr const char* kCudaExecutionProvider = "CUDAExecutionProvider";
constexpr const char* kDmlExecutionProvider = "DmlExecutionProvider";
constexpr const char* kWebGpuExecutionProvider = "WebGpuExecutionProvider";

}  // namespace onnxruntime
