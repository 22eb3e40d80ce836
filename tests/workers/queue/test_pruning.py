import os
import time

from kernelgate_config.settings import Settings
from kernelgate_engine.cache import Cache
from kernelgate_workers.queue.pruning import prune


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_the_least_recently_used_go_until_the_rest_fit(any_store, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "cache"))
    settings, cache = Settings(max_cache_gb=2500e-9, max_mirrors_gb=1), Cache.default()
    for days in (1, 2, 3):
        cache.put(f"kind{days}", "key", bytes(1000))
        age(next((tmp_path / "cache" / f"kind{days}").iterdir()), days)
    foreign = tmp_path / "cache" / "kind1" / "notes.txt"
    foreign.write_text("not the cache's")
    age(foreign, 400)
    for days in (29, 31):
        mirror = settings.mirrors_folder / "example" / f"unused-{days}.git"
        mirror.mkdir(parents=True)
        age(mirror, days)

    removed = prune(settings, any_store)

    assert (removed["cache_files"], removed["mirrors"]) == (1, 1)
    assert [bool(cache.get(f"kind{days}", "key", bytes)) for days in (1, 2, 3)] == [True, True, False]
    assert [folder.name for folder in settings.mirrors_folder.glob("*/*.git")] == ["unused-29.git"]
    assert foreign.exists()
