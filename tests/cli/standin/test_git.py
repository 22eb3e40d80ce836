import base64
import subprocess

import pytest

from tests.support.clone import Clone

COMMIT = (
    "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }"
)


def blobless_clone(api, folder):
    url = api.repo.json()["clone_url"].replace("://", f"://x-access-token:{api.token}@")
    clone = Clone(folder)
    clone.git("remote", "add", "origin", url)
    clone.git("-c", "core.askPass=true", "fetch", "--filter=blob:none", "origin")
    return clone


def test_a_blobless_fetch_gets_its_blobs_later(api, tmp_path):
    clone = blobless_clone(api, tmp_path)
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "--all")
    assert "twenty" in clone.git("show", f"{api.pull.head_sha}:a.cc")


def test_git_needs_a_token(api, tmp_path):
    api.token = "wrong"
    with pytest.raises(subprocess.CalledProcessError) as failure:
        blobless_clone(api, tmp_path)
    assert b"Authentication failed" in failure.value.stderr


def test_a_head_that_was_amended_away_cannot_be_fetched(api, tmp_path):
    old = api.pull.head_sha
    new = api.pull.push({"b.cc": "b"}, amend=True)
    assert api.pull.diff.commits == [new]
    assert api.repo.files(new) == ["a.cc", "b.cc", "old.cc"]
    with pytest.raises(subprocess.CalledProcessError) as failure:
        blobless_clone(api, tmp_path).git("fetch", "origin", old)
    assert b"not our ref" in failure.value.stderr


def test_a_commit_is_made_only_on_the_expected_head(api):
    change = {
        "branch": {"repositoryNameWithOwner": api.repo.full_name, "branchName": api.pull.branch},
        "expectedHeadOid": api.pull.head_sha,
        "message": {"headline": "Fix"},
        "fileChanges": {"additions": [{"path": 'b "c".bin', "contents": base64.b64encode(b"\xff").decode()}]},
    }
    commit = api.graphql(COMMIT, input=change)["data"]["createCommitOnBranch"]["commit"]["oid"]
    assert (api.pull.head_sha, api.repo.read(commit, 'b "c".bin')) == (commit, b"\xff")
    assert api.events()[-1][1]["action"] == "synchronize"
    assert api.graphql(COMMIT, input=change)["errors"][0]["type"] == "STALE_DATA"


def commit_through_api(api, path):
    blob = api.ok("POST", "/git/blobs", {"content": "new"})
    items = [{"path": path, "sha": blob["sha"]}, {"path": "old.cc", "sha": None}]
    items = [{"mode": "100644", "type": "blob", **item} for item in items]
    tree = api.ok("POST", "/git/trees", {"base_tree": api.repo.git.find("main", "tree"), "tree": items})
    return api.ok(
        "POST", "/git/commits", {"message": "New", "tree": tree["sha"], "parents": [api.repo.tip()]}
    )


def test_a_branch_and_its_pull_request_are_made_once(api):
    ref = {"ref": "refs/heads/new/branch", "sha": commit_through_api(api, "folder/new.cc")["sha"]}
    assert [api("POST", "/git/refs", ref).status_code for _ in range(2)] == [201, 422]
    assert api.repo.files(api.ok("GET", "/git/matching-refs/heads")[-1]["object"]["sha"]) == [
        "a.cc",
        "folder/new.cc",
    ]
    pull = {"title": "New", "head": "new/branch", "base": "main"}
    assert [api("POST", "/pulls", pull).status_code for _ in range(2)] == [201, 422]
    assert [each["number"] for each in api.ok("GET", "/pulls?head=example:new/branch")] == [2]


def test_changing_a_workflow_takes_its_own_permission(api):
    commit = commit_through_api(api, ".github/workflows/ci.yml")
    assert api("POST", "/git/refs", {"ref": "refs/heads/new", "sha": commit["sha"]}).status_code == 403


@pytest.mark.parametrize(("method", "commits"), [("squash", 1), ("rebase", 2), ("merge", 3)])
def test_each_way_to_merge_keeps_both_sides(api, method, commits):
    api.pull.push({"b.cc": "b"})
    before = api.repo.commit({"a.cc": api.repo.read("main", "a.cc").replace(b"line 2\n", b"two\n")})
    merged = api.pull.merge(method)
    assert {b"two", b"twenty"} <= set(api.repo.read("main", "a.cc").splitlines())
    assert len(api.repo.git.commits(before, merged)) == commits
    assert [pull["merge_commit_sha"] for pull in api.ok("GET", f"/commits/{merged}/pulls")] == [merged]
