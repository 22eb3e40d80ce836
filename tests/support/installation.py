"""The App's client on the stand-in, for tests that need no server."""

from kernelgate_bot.store.records import Target
from kernelgate_workers.github.app import App


def client_of(github, repo):
    environment = github.environment()
    app = App(
        int(environment["KERNELGATE_APP_ID"]), environment["KERNELGATE_PRIVATE_KEY"], github.site.api, 60
    )
    return app.client(Target(repo.installation_id, repo.full_name))
