import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from compactlab import Conversation, Policy, Probe
from compactlab.cli.main import main
from compactlab.lab import optimize, replay
from compactlab.lab.search.space import searched_settings
from compactlab.store import open_store
from support.logs import chatter, order_chat, write_log
from support.standins import Fail, Hang, StandIns


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def log(tmp_path):
    Policy(history_tokens=400).save("good.json")
    Policy(mode="last_n", last_n=5).save("bad.json")
    return write_log(tmp_path / "log.jsonl", [order_chat(number) for number in range(3)])


def test_eval_needs_only_a_file(log, tmp_path):
    result = run("eval", log)
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("Hindsight", "Fact guard", "Plain window", "Full history"))
    assert not (tmp_path / "home").exists()


def test_optimize_changes_only_what_it_searched_in_the_file_that_it_writes(log):
    fields = [{"name": "Order", "pattern": "ORD-[0-9]+"}]
    mine = Policy(summarizer={"model": "writer"}, summary_prompt="Be brief.", required_fields=fields)
    mine.save("mine.json")
    short = write_log(Path("short.jsonl"), [order_chat(0, 10)])
    assert run("optimize", short, "--out", "mine.json").exit_code == 0
    written = Policy.load("mine.json")
    assert written == mine.replace(**searched_settings(written)) != mine


@pytest.mark.parametrize("model", ["m@http://a b", "m@https://me:sk-secret@localhost/v1", "@http://localhost"])
def test_a_wrong_model_is_explained_with_no_pattern_or_key(log, model):
    result = run("eval", log, "--model", model)
    assert result.exit_code == 2 and "A model" in result.output
    assert not any(text in result.output for text in ("^", "pattern", "api_", "sk-secret"))


def test_eval_gives_json_files_and_a_stored_run(log):
    result = run("eval", log, "--policy", "bad.json", "--json", "--csv", "a.csv", "--html", "a.html", "--name", "Mine")
    rates = {(s["policy"], s["source"]): s["rate"] for s in json.loads(result.stdout)["scores"]}
    assert (rates["bad", "hindsight"], rates["Full history", "hindsight"]) == (0, 1)
    assert "Dropped by compaction" in Path("a.csv").read_text("utf-8-sig")
    assert "<h1>Mine</h1>" in Path("a.html").read_text("utf-8")
    assert [run.name for run in open_store().runs.all("grid")] == ["Mine"]


def test_an_output_never_overwrites_an_input(log):
    before = Path(log).read_bytes()
    assert run("eval", log, "--csv", "log.jsonl").exit_code == 2
    assert run("check", "good.json", log, "--save-baseline", "good.json").exit_code == 2
    assert Path(log).read_bytes() == before


def test_nothing_is_called_on_a_dry_run_or_past_a_dollar_without_a_cap(log):
    with StandIns() as server:
        asking = "eval", log, "--model", f"openai/local@{server.url()}", "--source", "user"
        assert "6 calls, an unknown price" in run(*asking, "--dry-run").stdout
        assert "--cap" in run(*asking, "--price", 900, 900).stderr
        assert "no known price" in run(*asking, "--cap", 1).stderr
    assert not server.calls


def test_a_killed_run_resumes_without_paying_twice(tmp_path):
    probes = tuple(Probe(f"What is item {number}?", ("fine",)) for number in range(30))
    log = write_log(tmp_path / "log.jsonl", [Conversation(chatter(3), probes=probes)])
    stuck = threading.Barrier(5)

    def hang(call):
        stuck.wait(100)
        return Hang()

    with StandIns(reply="fine") as server:
        server.queue(*["fine"] * 12, *[hang] * 4)
        arguments = ["eval", log, "--model", f"openai/local@{server.url()}", "--concurrency", "4", "--json"]
        process = subprocess.Popen([sys.executable, "-c", "from compactlab.cli.main import main; main()", *arguments])
        try:
            stuck.wait(100)
        finally:
            process.kill()
            process.wait()
        assert open_store().replies.count() == 12
        resumed = json.loads(run(*arguments).stdout)
    assert (resumed["calls"], len(server.calls)) == (18, 12 + 4 + 18)
    assert {score["rate"] for score in resumed["scores"]} == {1}


def test_optimize_writes_a_policy_that_passes_check(log):
    found = json.loads(run("optimize", log, "--goal", "95%", "--json", "--out", "found.json").stdout)
    assert (found["status"], Policy.parse(found["policy"])) == ("confirmed", Policy.load("found.json"))
    assert run("check", "found.json", log, "--min-kept", 0.95).exit_code == 0


def test_optimize_confirms_with_a_model(log):
    with StandIns(reply=lambda call: call.text) as server:
        result = run("optimize", log, "--model", f"openai/local@{server.url()}")
    assert result.exit_code == 0
    assert "Recommended" in result.stdout and "on 1 conversation, measured turn by turn" in result.stdout
    assert server.calls


def test_check_passes_and_fails_on_thresholds(log):
    assert run("check", "good.json", log).exit_code == 0
    lossy = run("check", "bad.json", log, "--min-kept", 0.9)
    assert lossy.exit_code == 1
    assert "ORD-48214: dropped by compaction (Order 1, message 1; user)" in lossy.stdout
    assert run("check", "good.json", log, "--max-tokens", 400).exit_code == 0
    assert run("check", "good.json", log, "--max-tokens", 200).exit_code == 1


def test_check_names_what_regressed_from_a_baseline(log):
    assert run("check", "good.json", log, "--save-baseline", "base.json").exit_code == 0
    saved = Path("base.json").read_text()
    assert "ORD" not in saved
    assert run("check", "good.json", log, "--baseline", "base.json").exit_code == 0
    worse = run("check", "bad.json", log, "--baseline", "base.json", "--save-baseline", "base.json", "--json")
    assert worse.exit_code == 1
    assert {"ORD-48213", "Porto"} <= {row["fact"] for row in json.loads(worse.stdout)["regressed"]}
    assert Path("base.json").read_text() == saved
    Policy(mode="full").save("full.json")
    assert "above the baseline" in run("check", "full.json", log, "--baseline", "base.json").stdout


def test_check_exits_2_when_it_cannot_judge(log, tmp_path):
    other = write_log(tmp_path / "other.jsonl", [order_chat(9)])
    empty = write_log(tmp_path / "empty.jsonl", [Conversation(chatter(9))])
    Path("torn.jsonl").write_text(Path(log).read_text() + '\n{"messages": [{"ro')
    Path("typo.json").write_text('{"keep_recnt": 3}')
    run("check", "good.json", other, "--save-baseline", "other.json")
    with StandIns(reply=Fail(401)) as server:
        cases = {
            "keep_recnt": ["typo.json", log],
            "missing.jsonl": ["good.json", "missing.jsonl"],
            "could not be read": ["good.json", "torn.jsonl"],
            "no probes": ["good.json", empty],
            "shares no probe": ["good.json", log, "--baseline", "other.json"],
            "not a baseline": ["good.json", log, "--baseline", "good.json"],
            "not a share": ["good.json", log, "--min-kept", 90],
            "were not scored": ["good.json", log, "--model", f"openai/local@{server.url()}"],
        }
        for cause, arguments in cases.items():
            result = run("check", *arguments)
            assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_the_vendors_price_at_another_url_is_marked_and_still_binds_the_cap(log):
    with StandIns() as server:
        model = f"gpt-4o@{server.url()}"
        asking = "eval", log, "--model", model, "--source", "user", "--most", 1
        assert "vendor" in run(*asking, "--price", 0, 0, "--dry-run").stdout
        result = run(*asking, "--html", "a.html", "--csv", "a.csv")
    for text in (result.stderr, result.stdout, Path("a.html").read_text("utf-8").replace("&#x27;", "'")):
        assert "at the vendor's price" in text
    assert Path("a.csv").read_text("utf-8").splitlines()[1].endswith(",True")
    assert "at the vendor's price" in str(replay([order_chat()], Policy(), [server.endpoint()]).overview())
    assert "vendor" not in str(replay([order_chat()], Policy(), ["gpt-4o"]).overview())
    searched = optimize([order_chat()], policies=[Policy(history_tokens=400)], model=server.endpoint())
    assert all("at the vendor's price" in str(part) for part in (searched.notes(), searched.overview()))
