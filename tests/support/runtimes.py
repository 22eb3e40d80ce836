"""Real wheels, as a repository's CI would upload them."""

import io
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path


@cache
def _downloads():
    return tempfile.TemporaryDirectory(prefix="wheels-")


@cache
def release_wheel(version, package="onnxruntime"):
    folder = Path(_downloads().name, package, version)
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    subprocess.run([*download, "--dest", folder, f"{package}=={version}"], check=True)
    [wheel] = folder.iterdir()
    return wheel


def edited_wheel(wheel, member, appended):
    """The wheel's bytes, with a line added to one of its files."""
    content = io.BytesIO()
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + (f"\n{appended}\n".encode() if name == member else b""))
    return content.getvalue()
