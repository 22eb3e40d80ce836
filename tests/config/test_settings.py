import pytest

from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import credentials_file, load_settings, store_credentials


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELGATE_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("PORT", "70000"),
        ("KERNELGATE_APP_ID", "Iv1.client"),
        ("KERNELGATE_GITHUB_URL", "ghe.example.com"),
        ("KERNELGATE_GITHUB_URL", "https://user:hunter2@ghe.example.com"),
        ("KERNELGATE_DASHBOARD_TOKEN", "hunter2"),
        ("KERNELGATE_LEASE_SECONDS", "nan"),
        ("KERNELGATE_PRIVATE_KEY_FILE", "/no/such/key.pem"),
    ],
)
def test_a_wrong_value_is_named_by_its_variable_and_no_secret_is_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(KernelgateError, match=name) as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "api", "web"),
    [
        ("", "https://api.github.com", "https://github.com"),
        ("https://github.com/", "https://api.github.com", "https://github.com"),
        ("https://ghe.example.com/api/v3/", "https://ghe.example.com/api/v3", "https://ghe.example.com"),
        ("https://api.corp.ghe.com", "https://api.corp.ghe.com", "https://corp.ghe.com"),
    ],
)
def test_the_addresses_of_github(monkeypatch, given, api, web):
    monkeypatch.setenv("KERNELGATE_GITHUB_URL", given)
    settings = load_settings()
    assert (settings.github_url, settings.github_web_url) == (api, web)


def test_stored_credentials_are_private_and_never_replaced():
    store_credentials(7, "key", "secret", "https://ghe.example.com/api/v3")
    with pytest.raises(FileExistsError):
        store_credentials(8, "other", "other", "https://api.github.com")
    assert load_settings().credentials() == (7, "key")
    assert credentials_file().stat().st_mode & 0o777 == 0o600
    assert list(credentials_file().parent.iterdir()) == [credentials_file()]


def test_the_environment_overrides_what_is_stored_but_is_not_mixed_with_another_apps(monkeypatch):
    store_credentials(7, "key", "stored", "https://api.github.com")
    monkeypatch.setenv("KERNELGATE_WEBHOOK_SECRET", "new")
    monkeypatch.setenv("KERNELGATE_PREVIOUS_WEBHOOK_SECRET", "stored")
    assert (load_settings().app_id, load_settings().webhook_secrets) == (7, [b"new", b"stored"])
    monkeypatch.setenv("KERNELGATE_APP_ID", "8")
    assert load_settings().private_key is None


def test_a_key_on_one_line_gets_its_line_ends_back(monkeypatch):
    monkeypatch.setenv("KERNELGATE_APP_ID", "7")
    monkeypatch.setenv("KERNELGATE_PRIVATE_KEY", "first\\nsecond")
    assert load_settings().credentials() == (7, "first\nsecond")


def test_a_distributed_process_ignores_the_disk_and_names_all_that_is_missing():
    store_credentials(7, "key", "secret", "https://api.github.com")
    with pytest.raises(
        KernelgateError, match=r"DATABASE_URL.*REDIS_URL.*APP_ID.*PRIVATE_KEY.*WEBHOOK_SECRET"
    ):
        load_settings(distributed=True)


@pytest.mark.parametrize("content", ["{", "[]", '{"app_id": 7}'])
def test_damaged_credentials_do_not_open_the_set_up_again(content):
    credentials_file().parent.mkdir()
    credentials_file().write_text(content)
    with pytest.raises(KernelgateError, match=r"credentials\.json"):
        load_settings()


def test_a_log_level_may_be_written_in_capitals(monkeypatch):
    monkeypatch.setenv("KERNELGATE_LOG_LEVEL", "DEBUG")
    assert load_settings().log_level == "debug"
