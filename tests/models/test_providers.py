import pytest

from compactlab.errors import InputError
from compactlab.models.catalog import model_info, price_table
from compactlab.models.keys import remember_key
from compactlab.models.providers import PROVIDERS, server_url


@pytest.mark.parametrize("listed", PROVIDERS, ids=lambda listed: listed.prefix)
def test_a_provider_offers_priced_models_that_are_not_retiring(listed):
    assert 1 <= len(listed.models) <= 6
    for name in listed.models:
        assert model_info(name).prices
        assert "deprecation_date" not in (price_table().get(name) or price_table()[name.partition("/")[2]])


def test_providers_are_found_by_their_keys():
    remember_key("GOOGLE_API_KEY", "secret")
    assert [listed.name for listed in PROVIDERS if listed.has_key] == ["Gemini"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("localhost:11434", "http://localhost:11434/v1"),
        (" http://127.0.0.1:8080/v1/ ", "http://127.0.0.1:8080/v1"),
        ("HTTP://localhost:8000/v1/chat/completions", "http://localhost:8000/v1"),
        ("gateway.example.com/team/v2", "https://gateway.example.com/team/v2"),
    ],
)
def test_a_servers_url_may_be_typed_loosely(typed, url):
    assert server_url(typed) == url


def test_azures_address_gets_no_path():
    assert server_url("team.openai.azure.example/", "azure/bot") == "https://team.openai.azure.example"


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "",
            "http://",
            "ftp://example.com",
            "http://[",
            "localhost:80a",
            "localhost:99999",
            "my server",
            "http:/a/v1",
        ),
        *("https://me:hunter2@example.com", "https://example.com/v1?key=hunter2"),
    ],
)
def test_a_bad_server_is_refused_without_repeating_a_secret(typed):
    with pytest.raises(InputError, match="The URL") as caught:
        server_url(typed)
    assert "hunter2" not in str(caught.value)
