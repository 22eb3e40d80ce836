"""Throw-away git repositories."""

import subprocess


class Clone:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=self.folder, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    def write(self, files):
        """Each value is text, bytes, or None to remove the file."""
        for path, content in files.items():
            file = self.folder / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
