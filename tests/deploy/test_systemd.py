import subprocess
import sys
from pathlib import Path

import pytest

UNITS = sorted((Path(__file__).parents[2] / "deploy" / "systemd").glob("*.service"))


@pytest.mark.full
@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_systemd_finds_no_fault(unit, tmp_path):
    installed_here = tmp_path / unit.name
    installed_here.write_text(
        unit.read_text().replace("/opt/kernelgate/bin", str(Path(sys.executable).parent))
    )
    result = subprocess.run(["systemd-analyze", "verify", installed_here], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert unit.name not in result.stderr
