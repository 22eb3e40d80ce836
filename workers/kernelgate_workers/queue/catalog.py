"""Every kind of job and every route, from the `routing` module of each package that has one."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import kernelgate_workers
from kernelgate_workers.jobs import Job, Route


@dataclass(frozen=True)
class Catalog:
    jobs: Mapping[str, Job[Any]]
    routes: Sequence[Route[Any]]

    @classmethod
    def load(cls) -> Self:
        files = sorted(Path(kernelgate_workers.__file__).parent.glob("*/routing.py"))
        modules = [
            importlib.import_module(f"kernelgate_workers.{file.parent.name}.routing") for file in files
        ]
        return cls(
            {job.name: job for module in modules for job in module.JOBS},
            [route for module in modules for route in module.ROUTES],
        )
