- id: kernelgate
  name: kernelgate
  description: Check what the commit does to the kernel registrations.
  language: python
  entry: kernelgate check --base HEAD
  pass_filenames: false
  # pre-commit matches no pattern against a deleted file, and deleting one can drop a kernel.
  always_run: true
  stages: [pre-commit]
