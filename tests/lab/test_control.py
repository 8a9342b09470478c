import json

from compactlab import Conversation, Policy
from compactlab.lab import Grid, run_grid
from compactlab.lab.grid.result import FULL, NO_MODEL


def step(number, command, output):
    call = {"name": "shell", "arguments": json.dumps({"command": command})}
    return [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": f"c{number}", "type": "function", "function": call}],
        },
        {"role": "tool", "tool_call_id": f"c{number}", "content": output},
    ]


def test_the_full_history_keeps_every_probe_of_an_agents_log():
    steps = [
        (
            "pip list",
            json.dumps({"installed": "parcelkit-1.10.2\nlabel_maker-3.0.1", "at": "2026-03-02T09:15:00.250Z"}),
        ),
        ("cat > job.go <<E\ntype Job struct {\n\tShippedAt string\n\tRouteID42 int\n}\nE", "written"),
        ("ls dist", "Downloading parcelkit-1.10.2-py3-none-any.whl\nDownloading label_maker-3.0.1.tar.gz"),
        *[(f"pytest tests/test_route{n}.py", f"{n} passed") for n in range(6)],
    ]
    messages = [{"role": "user", "content": "Fix ticket PK-20417."}]
    messages += [message for number, pair in enumerate(steps) for message in step(number, *pair)]
    messages += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Ship it."}]
    messages += step(99, "git commit -m PK-20417", "ok")
    share = run_grid(Grid([Conversation(messages)], [Policy(history_tokens=200)])).share(FULL, NO_MODEL)
    assert share.hits == share.total > 0
