"""`argray label`, against a stand-in on loopback."""

import gzip
import json
import re
import shlex
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import argray
from argray.cli import main
from argray.files import locate
from argray.report.methods import methods_paragraph
from argray.tasks.pairs.data.reading import read_rows
from tests.audit.corpus import read_sheet, write_scored, write_sheet
from tests.labelling.stand_in import Reply, completion, error, first_choices, stand_in

KEY = "sk-made-up-for-this-test"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "another made-up key, which is never sent")
    with stand_in() as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def label(scored, server, out):
    def label(folder=scored, **settings):
        server.seen.clear()
        return argray.label(folder, **{"llm": server.address, "llm_model": "big-1", "out": out} | settings)

    return label


def in_turn(*replies):
    """Give these replies, and good ones after them."""
    waiting = iter(replies)
    return lambda seen: next(waiting, None) or first_choices(seen)


def training_rows(out):
    return [json.loads(line) for line in gzip.decompress((out / "labels.jsonl.gz").read_bytes()).splitlines()]


def test_each_row_gets_its_own_answer_and_the_files_serve_audit_and_train(
    label, server, scored, out, tmp_path, capsys
):
    def by_turn(seen):
        turn = int(re.search(r"Reply (\d)", seen.texts["paragraph"])[1])
        time.sleep(0.01 * turn)
        return completion({"main": "12", "target": str(turn + 1), "stance": "disagree"})

    server.reply = by_turn
    summary = label(sample=20, seed=3)
    assert f"20 links to {server.address} alone. People's names in them are pseud" in capsys.readouterr().err
    assert summary == json.loads((out / "summary.json").read_text())
    assert {seen.headers["Authorization"] for seen in server.seen} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())
    llm = summary["provenance"]["llm"]
    assert (llm["served"], llm["tokens"]) == (["big-1-2031"], {"prompt": 2000, "completion": 140})
    assert llm["prompt"] == server.seen[0].body["messages"][0]["content"]
    for part in (
        f"(served as big-1-2031) was asked on {llm['dates'][0][:10]}",
        "2,000 tokens",
        "careful reader",
    ):
        assert part in summary["methods"] and part in (out / "report.html").read_text()

    argray.audit(scored, sample=20, seed=3, out=tmp_path / "audit")
    drawn, sheet = read_sheet(tmp_path / "audit" / "sample.csv"), read_sheet(out / "labels.csv")
    given = {"stance": "disagree", "main": "12", "labeller": "model:big-1"}
    assert sheet == [row | given | {"target": str(int(row["id"][-3]) + 1)} for row in drawn]
    assert len(read_rows(locate(out / "labels.jsonl.gz"))) == 20
    result = argray.audit(scored, labels=out / "labels.csv", out=tmp_path / "audit")
    assert (result["warnings"], result["labels_alone"]["share_disagree"]["value"]) == ([], pytest.approx(1))
    assert "and no person's" in methods_paragraph(result) and "2,000 tokens" in methods_paragraph(result)
    assert training_rows(tmp_path / "audit") == training_rows(out)


def test_a_codebook_is_asked_for_in_place_of_target_and_stance(label, server, book, out):
    summary = label(sample=3, codebook=book)
    assert server.seen[0].choices == {"concession": ["yes", "no"], "Heat level": ["-1", "0", "1"]}
    assert "yes: It accepts a part." in server.seen[0].body["messages"][0]["content"]
    assert summary["answers"] == {"concession": {"yes": 3}, "Heat level": {"-1": 3}}
    assert [row["Heat level"] for row in read_sheet(out / "labels.csv")] == ["'-1"] * 3
    for row in training_rows(out):
        assert (row["codes"], row["labeller"]) == ({"concession": "yes", "Heat level": "-1"}, "model:big-1")
        assert row["codebook"] == summary["codebook"]["digest"]
    book.write_text(book.read_text().replace("a part", "all"))
    with pytest.raises(argray.UserError, match="never mixed: the codebook has changed"):
        label(sample=3, codebook=book)


def test_no_row_is_paid_for_twice(label, server, out, monkeypatch):
    monkeypatch.setattr("argray.labelling.answers._LOOSE_FILES", 4)
    server.reply = in_turn(*[None] * 6, error(500, "Down"))
    with pytest.raises(OSError, match="busy or failing"):
        label(sample=10, concurrency=1, retries=0)
    assert (label(sample=10)["labelled"], len(server.seen)) == (10, 4)
    first = read_sheet(out / "labels.csv")
    assert (label(sample=25)["labelled"], len(server.seen)) == (25, 15)
    assert read_sheet(out / "labels.csv")[:10] == first
    assert label(sample=25, llm_option="max_tokens=9")["provenance"]["llm"]["tokens"]["prompt"] == 2500
    assert not server.seen
    for other, cause in (
        ({"llm_model": "small-2"}, "llm-model"),
        ({"llm_option": "temperature=1"}, "llm-option"),
    ):
        with pytest.raises(argray.UserError, match=f"never mixed: --{cause}"):
            label(**other)
    lost = len(json.loads((damaged := next(out.glob("_work/answers/*"))).read_text()))
    damaged.write_text("{")
    assert (label(sample=25)["labelled"], len(server.seen)) == (25, lost)


@pytest.mark.slow
def test_a_kill_loses_only_the_answer_under_way(label, server, scored, out):
    def kill_at_the_sixth(seen):
        if len(server.seen) == 6:
            process.kill()
        return first_choices(seen)

    server.reply = kill_at_the_sixth
    flags = ["--llm", server.address, "--llm-model=big-1", "--sample=9", "--concurrency=1", "--out", out]
    process = subprocess.Popen(
        [sys.executable, Path(__file__).parents[2] / "jobs" / "label.py", scored, *flags]
    )
    assert process.wait() == -9
    assert (label(sample=9)["labelled"], len(server.seen)) == (9, 4)


def test_requests_run_at_once_and_all_links_can_be_asked_for(label, server):
    together = threading.Barrier(4, timeout=60)

    def wait_for_three_others(seen):
        if any(seen is other for other in server.seen[1:5]):
            together.wait()
        return first_choices(seen)

    server.reply = wait_for_three_others
    assert label(sample=5, concurrency=4, retries=0)["labelled"] == 5
    assert label(all=True, dry_run=True)["requests"] == 595


def test_a_rate_limit_is_waited_out(label, server):
    server.reply = in_turn(error(429, "Slow down", Retry_After="1.5"))
    assert label(sample=1)["labelled"] == 1
    assert server.seen[1].at - server.seen[0].at >= 1.5
    server.reply = in_turn(error(429, "No more today", Retry_After="7200"))
    with pytest.raises(OSError, match=r"No more today.*Retry-After: 7200"):
        label(sample=2)


def test_a_row_without_a_good_answer_is_counted_and_left_blank(label, server, out):
    good = {"main": "1", "target": "2", "stance": "agree"}
    server.reply = in_turn(
        error(400, "This exceeds the maximum context length"),
        completion(None, refusal="I cannot."),
        completion(good, "content_filter"),
        completion(good, "length"),
        completion(good | {"target": "13"}),
        Reply(200, {"choices": []}),
        error(400, "Odd row"),
    )
    summary = label(sample=9, concurrency=1)
    assert summary["blank"] == {"refused": 2, "cut_off": 1, "outside_schema": 2, "rejected": 2}
    assert "2 that the model refused" in summary["methods"] and "context length" in summary["warnings"][0]
    assert summary["provenance"]["llm"]["tokens"] == {"prompt": None, "completion": None}
    filled = [
        any(row[name] for name in ("target", "stance", "labeller")) for row in read_sheet(out / "labels.csv")
    ]
    assert filled == [False] * 7 + [True] * 2 and len(training_rows(out)) == 2
    assert (label(sample=9)["labelled"], len(server.seen)) == (4, 2)
    assert (label(sample=9, retry_blank=True)["labelled"], len(server.seen)) == (9, 5)
    assert (label(sample=9, retry_blank=True)["labelled"], len(server.seen)) == (9, 0)


def test_a_server_that_ignores_the_schema_is_not_asked_to_the_end(label, server):
    server.reply = lambda seen: completion("Sure! It agrees.")
    assert label(sample=2)["blank"]["outside_schema"] == 2
    with pytest.raises(argray.UserError, match=r"none of 50 answers .* outside schema"):
        label(concurrency=2)
    assert len(server.seen) <= 51


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, f"Incorrect key {KEY[:12]}***"), r"refuses the key in \$OPENAI_API_KEY \(401\)\.$"),
        (error(403, f"{KEY} may not"), r"denies .* big-1 \(403: \[key\] may not"),
        (error(404, "No such model"), "has no chat model big-1 .* It lists big-1, small-2"),
        (error(400, "temperature is unsupported"), "temperature is unsupported.* NAME=null"),
        (Reply(200, "<html>\nWelcome"), "sent no chat completion, but: <html> Welcome"),
        (Reply(200, {"error": {"message": "No credit"}}), "sent no chat completion, but: No credit"),
    ],
)
def test_a_wrong_setting_stops_at_the_first_request(label, server, scored, out, reply, cause, capsys):
    server.reply = lambda seen: reply
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["label", str(scored), "--llm", server.address, "--llm-model=big-1", f"--out={out}"])
    said = capsys.readouterr().err
    assert re.search(cause, said.splitlines()[-1]) and KEY[:12] not in said and len(server.seen) == 1
    assert not (out / "run.json").exists()


def test_a_wrong_address_or_model_is_named(label, server, monkeypatch):
    def refused(cause, **settings):
        with pytest.raises(argray.UserError, match=cause) as raised:
            label(**settings)
        assert "secret" not in str(raised.value)

    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        refused("does not answer .*refused", llm=f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
    refused("ends in /v1", llm=server.address.removesuffix("/v1"))
    for address in ("", "127.0.0.1:1", "http://", "http://127.0.0.1:secret"):
        refused("--llm: expected an address", llm=address)
    for address in (server.address.replace("//", "//me:secret@"), f"{server.address}?key=secret"):
        refused("no password or query", llm=address)
    refused("any name but model", llm_option="stream=true")
    refused("either --sample or --all", all=True, sample=3)
    server.models = ["big-1-2031"]
    refused("serves only big-1-2031, and not huge-3", llm_model="huge-3")
    assert label(llm=f"{server.address}/chat/completions/", llm_model="lab/Big-1", sample=1)["labelled"] == 1
    monkeypatch.setenv("OPENAI_API_KEY", "secret\nkey")
    refused("character that no key has", llm_model="lab/Big-1", sample=2)


def test_text_goes_to_no_other_address(label, server, monkeypatch):
    with stand_in() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.address)
        for name in ("NO_PROXY", "no_proxy", "OPENAI_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        server.reply = in_turn(None, Reply(307, {}, {"Location": f"{other.address}/chat/completions"}))
        with pytest.raises(argray.UserError, match=r"redirects to .* only to --llm"):
            label(sample=2)
        assert (len(server.seen), other.seen) == (2, [])


def test_names_are_sent_only_as_pseudonyms_unless_the_user_says_so(label, server, tmp_path, capsys):
    (forum := tmp_path / "forum.csv").write_text(
        "id,parent_id,author,text\n1,,zelda_77,Trams should be free.\n2,1,bob_9,u/zelda_77 is wrong.\n"
    )
    argray.score(forum, pairs="builtin-fast", out=tmp_path / "masked")
    label(tmp_path / "masked")
    assert re.fullmatch(r"u/[0-9a-f]{16} is wrong.", server.seen[0].texts["paragraph"])
    assert "zelda" not in json.dumps(server.seen[0].body)
    with pytest.raises(argray.UserError, match="has people's names in its texts"):
        label(unmasked := write_scored(tmp_path / "unmasked"))
    assert not server.seen and label(unmasked, sample=1, send_names=True)["labelled"] == 1
    assert "NOT masked" in capsys.readouterr().err


def test_a_dry_run_shows_the_prompt_and_sends_and_writes_nothing(label, server, out, capsys):
    told = label(sample=4, dry_run=True)
    assert not server.seen and not out.exists()
    shown = capsys.readouterr()
    label(sample=4, concurrency=1, llm_option=["temperature=null", "max_tokens=50", "reasoning_effort=low"])
    assert all(message["content"] in shown.out for message in server.seen[0].body["messages"])
    size = sum(len(message["content"].encode()) for seen in server.seen for message in seen.body["messages"])
    assert told["prompt_tokens"] == pytest.approx(size / 4, abs=4) and "4 requests" in shown.err
    sent = {
        name: value
        for name, value in server.seen[0].body.items()
        if name not in ("messages", "response_format")
    }
    assert sent == {"model": "big-1", "max_tokens": 50, "reasoning_effort": "low"}


def test_an_edited_sheet_is_never_written_over(label, server, out):
    label(sample=2)
    write_sheet(out / "labels.csv", [row | {"stance": "neutral"} for row in read_sheet(out / "labels.csv")])
    with pytest.raises(argray.UserError, match="has been edited"):
        label(sample=3)
    assert not server.seen and read_sheet(out / "labels.csv")[0]["stance"] == "neutral"


def test_a_reader_can_follow_the_manual(server, scored, tmp_path, monkeypatch):
    """The commands of `codebooks.md` that need no trained model, with the stand-in for the page's server."""
    manual = (Path(__file__).parents[2] / "docs" / "codebooks.md").read_text().partition("\n## Results\n")[0]
    monkeypatch.chdir(tmp_path)
    Path("codebook.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    monkeypatch.setattr("argray.commands.audit.write_audit_report", lambda out, result: None)
    for line in re.findall(
        r"^argray ((?:audit|label) runs/cmv .*)", manual.replace("\\\n", ""), re.MULTILINE
    ):
        words = shlex.split(re.sub(r"http\S+", server.address, line).replace("runs/cmv", str(scored)))
        with pytest.raises(SystemExit, match=r"^0$"):
            main(words + ["--sample=12"] * ("--labels" not in words))
        if words[0] == "audit" and "--labels" not in words:
            rows = read_sheet(Path(words[-1], "sample.csv"))
            write_sheet(Path("labels.csv"), [row | {"concession": "holds"} for row in rows])
    (pair,) = json.loads(Path(words[-1], "metrics.json").read_text())["agreement"]
    assert (pair["on"]["code_concession"]["n"], pair["on"]["code_concession"]["same"]["value"]) == (12, 0)
