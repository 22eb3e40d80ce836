#pragma once

#include "core/graph/constants.h"

// A kernel is defined under a class name, and a provider's table lists it by that name.
#define ONNX_OPERATOR_KERNEL_CLASS_NAME(ep, domain, since, op) ep##_##op##_##domain##_ver##since
#define ONNX_OPERATOR_VERSIONED_KERNEL_CLASS_NAME(ep, domain, since, until, op) \
  ep##_##op##_##domain##_ver##since##_##until
#define ONNX_OPERATOR_TYPED_KERNEL_CLASS_NAME(ep, domain, since, type, op) \
  ep##_##op##_##domain##_ver##since##_##type
#define ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_CLASS_NAME(ep, domain, since, until, type, op) \
  ep##_##op##_##domain##_ver##since##_##until##_##type

#define DEFINE_KERNEL(tag, op, domain, versions, ep, builder, ...)                              \
  template <>                                                                                   \
  KernelCreateInfo BuildKernelCreateInfo<class tag>() {                                         \
    return KernelCreateInfo(                                                                    \
        builder.SetName(#op).SetDomain(domain).SinceVersion versions.Provider(ep).Build(),      \
        MakeKernel<__VA_ARGS__>);                                                               \
  }

#define ONNX_OPERATOR_KERNEL_EX(op, domain, since, ep, builder, ...) \
  DEFINE_KERNEL(ONNX_OPERATOR_KERNEL_CLASS_NAME(ep, domain, since, op), op, domain, (since), ep, builder, __VA_ARGS__)

#define ONNX_OPERATOR_VERSIONED_KERNEL_EX(op, domain, since, until, ep, builder, ...)    \
  DEFINE_KERNEL(ONNX_OPERATOR_VERSIONED_KERNEL_CLASS_NAME(ep, domain, since, until, op), \
                op, domain, (since, until), ep, builder, __VA_ARGS__)

#define ONNX_OPERATOR_TYPED_KERNEL_EX(op, domain, since, type, ep, builder, ...)    \
  DEFINE_KERNEL(ONNX_OPERATOR_TYPED_KERNEL_CLASS_NAME(ep, domain, since, type, op), \
                op, domain, (since), ep, builder, __VA_ARGS__)

#define ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_EX(op, domain, since, until, type, ep, builder, ...)    \
  DEFINE_KERNEL(ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_CLASS_NAME(ep, domain, since, until, type, op), \
                op, domain, (since, until), ep, builder, __VA_ARGS__)

#define ONNX_CPU_OPERATOR_KERNEL(op, since, builder, ...) \
  ONNX_OPERATOR_KERNEL_EX(op, kOnnxDomain, since, kCpuExecutionProvider, builder, __VA_ARGS__)

#define ONNX_CPU_OPERATOR_VERSIONED_KERNEL(op, since, until, builder, ...) \
  ONNX_OPERATOR_VERSIONED_KERNEL_EX(op, kOnnxDomain, since, until, kCpuExecutionProvider, builder, __VA_ARGS__)

#define ONNX_CPU_OPERATOR_TYPED_KERNEL(op, since, type, builder, ...) \
  ONNX_OPERATOR_TYPED_KERNEL_EX(op, kOnnxDomain, since, type, kCpuExecutionProvider, builder, __VA_ARGS__)

#define ONNX_CPU_OPERATOR_VERSIONED_TYPED_KERNEL(op, since, until, type, builder, ...) \
  ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_EX(op, kOnnxDomain, since, until, type, kCpuExecutionProvider, builder, __VA_ARGS__)
