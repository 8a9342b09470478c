"""The docs stay true."""

import re
import runpy
from pathlib import Path

import pytest

from compactlab import Compactor, Policy

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_policy_reference_and_schema_are_current():
    reference = runpy.run_path(str(ROOT / "docs/policy_reference.py"))
    assert reference["page"]() == (ROOT / "docs/policy.md").read_text(encoding="utf-8")
    assert reference["schema"]() == (ROOT / "docs/policy.schema.json").read_text(encoding="utf-8")


def test_the_example_policies_load():
    examples = re.findall(r"(?s)```json\n(.*?)```", (ROOT / "docs/policy.md").read_text(encoding="utf-8"))
    assert [Policy.loads(example).history_tokens for example in examples] == [2000, 3500]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(("page", "tokens"), [("README.md", 90), ("README.zh.md", 120)])
def test_the_readmes_example_is_what_the_engine_writes(page, tokens):
    said, summary = re.findall(r"(?s)```text\n(.*?)\n```", (ROOT / page).read_text(encoding="utf-8"))
    messages = [{"role": role.lower(), "content": text} for role, text in re.findall(r"(\w+): +(.*)", said)]
    assert Compactor(Policy(keep_recent=1, summary_tokens=tokens)).compact(messages).summary == summary
