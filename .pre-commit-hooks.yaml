- id: kernelgate
  name: kernelgate
  description: Check what the commit does to the kernel registrations.
  language: python
  entry: kernelgate check --base HEAD
  pass_filenames: false
  stages: [pre-commit]
  files: '\.(cc|cpp|cu|cuh|h|hpp|inc|onnx)$|^\.kernelgate/|kernel_def_hashes/|^docs/OperatorKernels\.md$|^cmake/'
