"""A repository to make changes in, which borrows the objects of a real clone and never alters it."""

import subprocess
import time


class Scratch:
    def __init__(self, folder, source=None):
        self.folder = folder
        start = ["clone", "--shared", "--no-checkout", source] if source else ["init"]
        subprocess.run(["git", *start, "--quiet", folder], check=True)

    def git(self, *arguments, given=None, check=True):
        done = subprocess.run(
            ["git", *arguments], cwd=self.folder, input=given, capture_output=True, check=check
        )
        return done.stdout

    def read(self, revision, path):
        return self.git("cat-file", "blob", f"{revision}:{path}")

    def commit(self, files, parent=None):
        """`files` are pairs of a path and its bytes."""
        importer = subprocess.Popen(
            ["git", "fast-import", "--quiet", "--force"], cwd=self.folder, stdin=subprocess.PIPE
        )
        with importer:
            importer.stdin.write(
                b"commit refs/heads/scratch\ncommitter bench <> %d +0000\ndata 0\n" % time.time()
            )
            if parent:
                importer.stdin.write(b"from " + f"{self.commit_of(parent)}\n".encode())
            for path, content in files:
                importer.stdin.write(
                    b"M 644 inline %b\ndata %d\n%b\n" % (path.encode(), len(content), content)
                )
        return self.commit_of("scratch")

    def commit_of(self, revision):
        return self.git("rev-parse", f"{revision}^{{commit}}").decode().strip()

    def check_out(self, revision):
        """Files whose blobs the clone lacks are left out, as in a sparse checkout."""
        self.git("update-ref", "--no-deref", "HEAD", revision)
        self.git("read-tree", "HEAD")
        self.git("checkout-index", "--all", "--force", "--index", check=False)
        self.git(
            "update-index", "--skip-worktree", "-z", "--stdin", given=self.git("ls-files", "--deleted", "-z")
        )
        self.git("status", "--porcelain")

    def holding(self, revision, text, *pathspecs):
        found = self.git("grep", "-l", "-F", text, revision, "--", *pathspecs).decode()
        return [line.partition(":")[2] for line in found.splitlines()]

    def one_file_changes(self, last, folder, markers):
        """Recent commits that edit one file and nothing else, where that file holds one of `markers`."""
        log = self.git(
            "log", "-3000", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H", last
        )
        entries = (entry.split() for entry in log.decode().split("\0"))
        edits = [each for each in entries if len(each) == 3 and each[1] == "M" and each[2].startswith(folder)]
        return [
            commit for commit, _, path in edits if any(each in self.read(commit, path) for each in markers)
        ]

    def recent_changes(self, last, paths):
        """Commits that edit any of these files, and whatever else."""
        return self.git("log", "-200", "--no-merges", "--format=%H", last, "--", *paths).decode().split()
