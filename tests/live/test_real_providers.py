"""Calls real models and spends real money, so it runs only on request. See docs/models.md."""

import os

import pytest

from compactlab.models.calls import Endpoint
from compactlab.models.providers import PROVIDERS
from support.main_path import check_main_path

ASKED = os.environ.get("COMPACTLAB_LIVE", "")


def model_names():
    if ASKED != "1":
        return [name.strip() for name in ASKED.split(",")]
    return [provider.models[0] for provider in PROVIDERS if provider.has_key] or [""]


@pytest.fixture
def isolated():
    """In place of the fixture that hides the developer's keys."""


@pytest.mark.skipif(ASKED in ("", "0"), reason="Set COMPACTLAB_LIVE=1 to call the providers that you have keys for.")
@pytest.mark.parametrize("model", model_names())
def test_the_main_path(model):
    if not model:
        pytest.fail("No provider's key was found in the environment or in .env.", pytrace=False)
    check_main_path(Endpoint(model=model))
