"""Imports ORTModule so that it cannot fall back to torch unseen."""

import importlib
import os

import torch

os.environ["ORTMODULE_FALLBACK_POLICY"] = "FALLBACK_DISABLE"
torch.set_num_threads(1)
# ORTModule marks ranges for NVIDIA's profiler, which raises where torch has no CUDA.
torch.cuda.nvtx.range_push = torch.cuda.nvtx.range_pop = lambda *_: None

ortmodule = importlib.import_module("onnxruntime.training.ortmodule")
optim = importlib.import_module("onnxruntime.training.optim")
WrongDevice = importlib.import_module(f"{ortmodule.__name__}._fallback").ORTModuleDeviceException
