from kernelgate_bot.store.records import Target
from kernelgate_workers.commands.framework import all_commands
from kernelgate_workers.commands.framework.receiving import COMMANDS_A_WINDOW
from tests.support.service import Service, wait_for


def test_help_lists_every_command_and_describes_one(unreviewed, say):
    pull = unreviewed()
    answer = say(pull, "stranger", "/kernelgate help")
    assert all(f"/kernelgate {command.name}" in answer for command in all_commands())
    assert pull.reactions(pull.comments()[0]) == ["eyes"]
    assert "Jenkins job in the policy" in say(pull, "stranger", "@kernelgate HELP run ci")


def test_explain_answers_or_suggests_a_rule(unreviewed, say):
    pull = unreviewed()
    assert "**What breaks.**" in say(pull, "stranger", "/kernelgate explain `Hash-Changed`")
    assert "Did you mean `hash-changed`?" in say(pull, "stranger", "/kernelgate explain hash-chnged")
    assert "`version-gap`" in say(pull, "stranger", "/kernelgate explain")


def test_an_unknown_command_is_answered_and_mentions_no_one(unreviewed, say):
    pull = unreviewed()
    assert "Did you mean `/kernelgate recheck`?" in say(pull, "author", "/kernelgate rechek")
    answer = say(pull, "author", "/kernelgate `@maintainer")
    assert "`` `@maintainer `` is an unknown command" in answer


def test_edits_quotes_bots_and_other_peoples_mentions_fire_nothing(service, unreviewed):
    pull = unreviewed()
    pull.edit_comment(pull.comment("author", "Hello")["id"], "/kernelgate help")
    pull.comment("author", "> /kernelgate help")
    pull.comment("other[bot]", "/kernelgate help")
    pull.comment("author", "@maintainer help me")
    service.settle()
    assert pull.repo.requests() == []


def test_commands_work_in_a_review_and_on_a_line(service, unreviewed):
    pull = unreviewed()
    review = pull.review("maintainer", "COMMENTED", "Hm.\r\n/kernelgate explain version-gap\r\n")
    on_line = pull.review_comment("stranger", "/kernelgate explain hash-changed", "notes.txt", 1)
    service.settle()
    assert pull.reactions(review) == pull.reactions(on_line) == ["eyes"]
    first, second = (comment["body"] for comment in pull.bot_comments())
    assert "### `version-gap`" in first
    assert "### `hash-changed`" in second


def test_permission_comes_from_the_api_and_not_from_the_association(unreviewed, say):
    pull = unreviewed()
    pull.repo.permissions |= {"helper": "triage", "keeper": "maintain"}
    for name in ("recheck", "update-hashes", "run ci [all]", "accept Fine.", "backport main"):
        assert "you need write permission" in say(pull, "helper", f"/kernelgate {name}")
    assert pull.comments()[0]["author_association"] == "MEMBER"
    for name in ("accept Fine.", "backport main"):
        assert "you need write permission" in say(pull, "author", f"/kernelgate {name}")
    assert "own base" in say(pull, "keeper", "/kernelgate backport main")
    assert pull.check() is None


def test_a_closed_pull_request_only_answers_questions(unreviewed, say):
    pull = unreviewed()
    pull.close()
    assert "this one is closed" in say(pull, "author", "/kernelgate recheck")
    assert "**Fix.**" in say(pull, "author", "/kernelgate explain version-gap")


def test_a_flood_is_cut_off_with_one_notice_for_that_user_alone(service, unreviewed, say):
    pull = unreviewed()
    comments = [pull.comment("stranger", "/kernelgate help") for _ in range(COMMANDS_A_WINDOW + 5)]
    service.settle()
    answers = [comment["body"] for comment in pull.bot_comments()]
    assert len(answers) == COMMANDS_A_WINDOW + 1
    assert sum("Too many commands" in answer for answer in answers) == 1
    assert sum(bool(pull.reactions(comment)) for comment in comments) == COMMANDS_A_WINDOW
    assert "| Command |" in say(pull, "author", "/kernelgate help")


def test_a_reply_is_posted_once_through_a_lost_answer_an_outage_and_a_redelivery(service, unreviewed, say):
    pull, github = unreviewed(), service.github
    github.fail(f"GET .*{pull.repo.name}/pulls/1$", times=2)
    github.lose_answer(f"POST .*{pull.repo.name}/issues/1/comments")
    say(pull, "author", "/kernelgate help")
    [delivery] = [
        each
        for each in github.hooks.deliveries
        if each.event == "issue_comment" and each.payload["comment"]["id"] == pull.comments()[0]["id"]
    ]
    github.hooks.redeliver(delivery.guid)
    github.hooks.send(delivery.event, delivery.payload)
    service.settle()
    assert len(pull.bot_comments()) == 1


def test_a_command_that_cannot_be_finished_says_so(service, unreviewed):
    pull = unreviewed()
    service.github.fail(f"{pull.repo.name}/collaborators", status=403, times=None, message="Not for this App")
    pull.comment("maintainer", "/kernelgate recheck")
    service.settle(dead_ok=True)
    [answer] = pull.bot_comments()
    assert "could not be finished" in answer["body"]
    assert "Not for this App" in answer["body"]


def test_recheck_is_acknowledged_during_a_review_and_then_reviews_again(service, reviewed):
    pull = reviewed({"README.md": "New words.\n"})
    with service.github.hold(f"{pull.repo.name}.git/git-upload-pack") as gate:
        pull.push({"README.md": "Other words.\n"})
        gate.wait()
        comment = pull.comment("author", "/kernelgate recheck")
        wait_for(lambda: pull.reactions(comment) == ["eyes"])
    service.settle()
    assert pull.reactions(comment) == ["eyes", "+1"]
    assert [run["conclusion"] for run in pull.repo.check_runs(pull.head_sha)] == ["success", "success"]
    [entry] = service.store.audit.listed(pull.repo.full_name)
    target = Target(pull.repo.installation_id, pull.repo.full_name, 1)
    assert (entry.target, entry.actor, entry.action) == (target, "author", "recheck")


def test_the_answer_to_a_replayed_command_replaces_the_notice_of_its_failure(service, unreviewed):
    pull = unreviewed()
    service.github.fail(f"GET /repos/{pull.repo.full_name}/pulls/1$", status=422)
    pull.comment("stranger", "/kernelgate help")
    service.settle(dead_ok=True)
    assert "could not be finished" in pull.bot_comments()[0]["body"]
    service.store.deliveries.replay(service.store.deliveries.listed("dead")[0].id)
    service.settle()
    [answer] = pull.bot_comments()
    assert "Start a line" in answer["body"]


def test_a_command_that_was_carried_out_is_not_called_unfinished_after_an_outage(tmp_path):
    with Service(tmp_path, KERNELGATE_MAX_ATTEMPTS="1") as service:
        with service.github.hooks.dropped():
            pull = service.github.create_repo().open_pull({"notes.txt": "A note.\n"})
        service.github.fail("POST /repos/.*/comments")
        pull.comment("stranger", "/kernelgate help")
        service.settle(dead_ok=True)
    assert ["Start a line" in comment["body"] for comment in pull.bot_comments()] == [True]
