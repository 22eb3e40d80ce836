"""Where kernelgate keeps things. Free of pydantic, since every local command needs it."""

import os
from pathlib import Path


def home_folder() -> Path:
    """Database, mirrors and runtimes."""
    if chosen := os.environ.get("KERNELGATE_HOME"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_data_path("kernelgate", appauthor=False)


def cache_folder() -> Path:
    """What can be recomputed from source."""
    if chosen := os.environ.get("KERNELGATE_CACHE_DIR"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("kernelgate", appauthor=False)
