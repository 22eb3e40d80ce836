import pytest

THREADS = """query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {
  pullRequest(number: 1) { reviewThreads(first: 10) { nodes { id isResolved isOutdated line } } } } }"""
RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"


def review(api, *places, event="COMMENT"):
    comments = [{"path": path, "line": line, "body": "Here."} for path, line in places]
    body = {"event": event, "commit_id": api.pull.head_sha, "body": "A review.", "comments": comments}
    return api("POST", "/pulls/1/reviews", body)


def threads(api):
    answer = api.graphql(THREADS, owner=api.repo.owner, name=api.repo.name)
    return answer["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"]


@pytest.mark.parametrize("place", [("a.cc", 16), ("a.cc", 24), ("old.cc", 1)])
def test_one_comment_outside_the_diff_fails_the_whole_review(api, place):
    assert review(api, ("a.cc", 20), place).status_code == 422
    assert api.pull.reviews() == api.pull.review_comments() == []
    assert review(api, ("a.cc", 17), ("a.cc", 23)).status_code == 200


def test_the_unchanged_lines_of_a_renamed_file_are_outside_the_diff(api):
    api.pull.push({"old.cc": None, "new.cc": api.repo.read("main", "old.cc") + b"more\n"})
    assert review(api, ("new.cc", 1)).status_code == 422
    assert review(api, ("new.cc", 41)).status_code == 200


@pytest.mark.parametrize(("event", "status"), [("COMMENT", 422), ("REQUEST_CHANGES", 200)])
def test_a_review_that_only_comments_cannot_be_dismissed(api, event, status):
    path = f"/pulls/1/reviews/{review(api, event=event).json()['id']}"
    assert api("PUT", f"{path}/dismissals", {"message": "Fixed."}).status_code == status
    assert api.ok("GET", "/pulls/1/reviews")[0]["state"] == ("DISMISSED" if status == 200 else "COMMENTED")


def test_a_thread_follows_its_line_until_that_is_edited(api):
    review(api, ("a.cc", 20))
    text = api.repo.read(api.pull.head_sha, "a.cc")
    api.pull.push({"a.cc": b"new\n" + text})
    assert threads(api)[0]["line"] == 21
    api.pull.push({"a.cc": text.replace(b"twenty", b"20")})
    [thread] = threads(api)
    assert thread["isOutdated"]
    assert api.graphql(RESOLVE, id=thread["id"])["data"]["resolveReviewThread"]["thread"]["isResolved"]
    assert api.graphql(RESOLVE, id="other")["errors"][0]["type"] == "NOT_FOUND"
    assert "isDone" in api.graphql(RESOLVE.replace("isResolved", "isDone"), id="x")["errors"][0]["message"]


def test_a_reply_goes_to_the_start_of_a_thread(api):
    root = api.pull.review_comment("maintainer", "Why?", "a.cc", 20)
    reply = api.pull.reply("author", "Because.", root["id"])
    api.ok("PATCH", f"/pulls/comments/{reply['id']}", {"body": "So."})
    assert [comment["body"] for comment in api.ok("GET", "/pulls/1/comments")] == ["Why?", "So."]
    assert len(api.pull.threads()) == 1


def test_a_comments_life(api):
    for text in (" ", "x" * 65_537):
        assert api("POST", "/issues/1/comments", {"body": text}).status_code == 422
    path = f"/issues/comments/{api.ok('POST', '/issues/1/comments', {'body': 'x' * 65_536})['id']}"
    api.ok("PATCH", path, {"body": "Short."})
    [comment] = api.ok("GET", "/issues/1/comments")
    api.pull.delete_comment(comment["id"])
    assert api("PATCH", path, {"body": "Gone."}).status_code == 404
    actions = [body["action"] for event, body in api.events() if event == "issue_comment"]
    assert actions == ["created", "edited", "deleted"]


def test_a_list_comes_in_pages(api):
    for number in range(31):
        api.pull.comment("author", str(number))
    first = api("GET", "/issues/1/comments")
    assert (len(first.json()), first.links["next"]["url"][-6:]) == (30, "page=2")
    assert [comment["body"] for comment in api.ok("GET", "/issues/1/comments?page=2")] == ["30"]


def test_labels_ignore_case(api):
    api.repo.label("Area/CPU")
    api.ok("POST", "/issues/1/labels", {"labels": ["area/cpu", "new"]})
    assert [label["name"] for label in api.ok("GET", "/issues/1/labels")] == ["Area/CPU", "new"]
    assert [api("DELETE", "/issues/1/labels/area%2Fcpu").status_code for _ in range(2)] == [200, 404]


def test_reviews_are_requested_only_from_other_collaborators(api):
    path = "/pulls/1/requested_reviewers"
    for login in ("author", "stranger"):
        assert api("POST", path, {"reviewers": ["maintainer", login]}).status_code == 422
    api.ok("POST", path, {"reviewers": ["maintainer"], "team_reviewers": ["kernels"]})
    assert (api.pull.requested_reviewers(), api.pull.requested_teams()) == (["maintainer"], ["kernels"])


@pytest.mark.parametrize(
    ("role", "permission"), [("maintain", "write"), ("triage", "read"), ("admin", "admin")]
)
def test_roles_read_as_permissions(api, role, permission):
    api.repo.permissions["someone"] = role
    assert api.ok("GET", "/collaborators/someone/permission")["permission"] == permission
