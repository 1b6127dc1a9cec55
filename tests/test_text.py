import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ralph import storage
from ralph.secrets import Secrets, is_credential
from ralph.text import fence, inert, printable

MARKUP = st.lists(
    st.sampled_from(["`", "```", "~~~", "\n", "[a]", "(b)", "!", "<i>", "\\", "# ", ": x", " ", "&lt;"])
).map("".join)
RANDOM = "Zq8Lm2Xv7Kp4Rt9Wb1Nc6Hd3Jf5Gy0Ts"


@given(MARKUP)
def test_nothing_closes_a_fence(text):
    assert [token.type for token in MarkdownIt().parse(fence(text))] == ["fence"]


@given(MARKUP)
def test_inert_text_makes_no_link_html_or_block(text):
    html = MarkdownIt().render(f"- {inert(text)}\n\n[a]")
    assert not any(tag in html for tag in ("<a", "<img", "<i>", "<pre", "<h1"))


@given(st.text(st.characters(max_codepoint=0xA0)))
def test_no_control_reaches_a_terminal(text):
    assert all(character in "\n\t\xa0" or character.isprintable() for character in printable(text))


@pytest.mark.parametrize(
    "key",
    [
        f"sk-ant-api03-{RANDOM}",
        f"ghp_{RANDOM}Uv4x",
        "AKIA" + RANDOM[:16].upper(),
        "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}aeiouAEIOU+/",
    ],
)
def test_keys_are_found_and_redacted(key):
    assert (Secrets().find(f'x = "{key}"'), Secrets().redact(f'x = "{key}"')) == ({key}, 'x = "[redacted]"')


@pytest.mark.parametrize(
    "text",
    [
        "task-list-with-a-very-long-descriptive-name-for-the-thing",
        "sk-loading-spinner-circle-bounce-animation-v2",
        "sk-" + "x" * 48,
        "sk-ant-your-key-goes-here-0000000000000000",
        "AKIAIOSFODNN7EXAMPLE",
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    ],
)
def test_placeholders_pass(text):
    assert Secrets().find(text) == set()


def test_names_of_credentials():
    secret = [
        "OPENAI_API_KEY",
        "GH_TOKEN",
        "PGPASSWORD",
        "npm_config__authToken",
        "AWS_SECRET_ACCESS_KEY",
        "SSH_AUTH_SOCK",
    ]
    plain = ["PATH", "PWD", "TOKENIZERS_PARALLELISM", "GIT_AUTHOR_NAME", "KEYBOARD", "GIT_CONFIG_KEY_0"]
    assert [name for name in secret + plain if is_credential(name, "x")] == secret


@given(st.lists(st.text(), min_size=1, max_size=4), st.integers(1, 30))
def test_torn_last_line_is_harmless(tmp_path_factory, texts, torn):
    lines = storage.Lines(tmp_path_factory.mktemp("l") / "log.jsonl")
    for text in texts:
        lines.append({"text": text})
    whole = lines.path.read_bytes()
    lines.path.write_bytes(whole + whole[: min(torn, whole.index(b"\n"))])
    assert [record["text"] for record in lines] == texts
    lines.append({"text": "next"})
    assert [record["text"] for record in lines] == [*texts, "next"]
