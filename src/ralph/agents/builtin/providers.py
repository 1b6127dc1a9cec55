"""Which provider and model the built-in agent uses. A model is named `PROVIDER/MODEL`, `PROVIDER` or `MODEL`."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ralph.agents.prices import require_price
from ralph.agents.seam import Agent
from ralph.config.settings import Settings
from ralph.errors import UsageError, missing_extra
from ralph.importing import heavy_import
from ralph.text import one_line

if TYPE_CHECKING:
    from ralph.agents.builtin.model import Model

ALIASES = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}


@dataclass(frozen=True)
class Provider:
    name: str
    key_variable: str
    url_variable: str
    default: str
    models: str
    """A pattern for the start of its models' names."""
    vendor: str
    """Its name in genai-prices."""

    @property
    def extra(self) -> str:
        return "openai" if self is LOCAL else self.name

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    @property
    def url(self) -> str | None:
        return os.environ.get(self.url_variable) or None


_HOSTED = (
    Provider("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "sonnet", "claude|sonnet|opus|haiku", "anthropic"),
    Provider("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-6.2-sol", r"gpt-|o\d", "openai"),
    Provider("deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE", "deepseek-flash", "deepseek-", "deepseek"),
    Provider("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "gemini-4-hydrogen", "gemini-", "google"),
)
# A server of the user's choosing has a key of its own, so that it is never sent OpenAI's.
LOCAL = Provider("local", "RALPH_API_KEY", "RALPH_BASE_URL", "default", "", "local")
PROVIDERS = {provider.name: provider for provider in (*_HOSTED, LOCAL)}
_PACKAGES = {"openai": "langchain_openai", "deepseek": "langchain_deepseek", "gemini": "langchain_google_genai"}
_NO_KEY = f"Set one of {', '.join(each.key_variable for each in _HOSTED)}, or name a local server with --base-url."


def has_provider(settings: Settings) -> bool:
    """A key whose extra is not installed does not count, since it may be there for some other program."""
    return bool(settings.provider or settings.base_url or any(each.key and _installed(each) for each in _HOSTED))


def builtin_agent(model: str | None, settings: Settings) -> Agent:
    chosen = make_model(*choose_model(model, settings), settings)

    from ralph.agents.builtin.agent import BuiltinAgent
    from ralph.agents.builtin.tools.sets import asked_for

    asked_for(settings)
    return BuiltinAgent(chosen)


def choose_model(spec: str | None, settings: Settings) -> tuple[Provider, str]:
    first, _, rest = (spec or "").partition("/")
    # Servers name models such as `openai/gpt-oss-20b`, which must not send the user's code to OpenAI.
    if first in PROVIDERS and not (settings.base_url and spec == settings.model and first != LOCAL.name):
        provider, name = PROVIDERS[first], rest
    else:
        provider, name = _implied(spec or "", settings), spec or ""
    name = name or getattr(settings, f"{provider.name}_model") or provider.default
    return provider, ALIASES.get(name, name) if provider.name == "anthropic" else name


def _implied(model: str, settings: Settings) -> Provider:
    if settings.base_url or settings.provider == LOCAL.name:
        return LOCAL
    if named := next((each for each in _HOSTED if re.match(each.models, model)), None):
        return named
    if settings.provider:
        return PROVIDERS[settings.provider]
    if not (keyed := [each for each in _HOSTED if each.key]):
        raise UsageError(f"The built-in agent needs a key. {_NO_KEY}")
    return next(filter(_installed, keyed), keyed[0])


def make_model(provider: Provider, name: str, settings: Settings) -> "Model":
    url = settings.base_url if provider is LOCAL else provider.url
    _require_usable(provider, url)
    require_price(name, provider.vendor, settings)
    if provider.name == "anthropic":
        from ralph.agents.builtin.claude import Claude

        return Claude(name, provider.key, effort=settings.effort)

    with heavy_import():
        from ralph.agents.builtin.chat_model import ChatModel
        from ralph.agents.builtin.clients import CLIENTS, Endpoint

    payer = provider.key_variable if provider.key else "no key"
    endpoint = Endpoint(name, provider.key or "none", url, settings.effort)
    return ChatModel(payer, provider.vendor, endpoint, CLIENTS[provider.name])


def _require_usable(provider: Provider, url: str | None) -> None:
    if provider is LOCAL and not url:
        raise UsageError("A local model needs its server's address, such as --base-url http://localhost:8080/v1.")
    if url and not re.fullmatch(r"https?://[^\s/]+(/\S*)?", url):
        raise UsageError(f"{one_line(url)} is not an address. Write it like http://localhost:8080/v1.")
    if not provider.key and not (url and provider.extra == "openai"):
        raise UsageError(f"The built-in agent needs a key for {provider.name}. Set {provider.key_variable}.")
    if not provider.key.isascii() or len(provider.key.split()) > 1:
        raise UsageError(f"{provider.key_variable} holds a space or a character that no key has. Copy it again.")
    if not _installed(provider):
        raise missing_extra(f"The provider {provider.name}", provider.extra)


def _installed(provider: Provider) -> bool:
    return provider.extra not in _PACKAGES or find_spec(_PACKAGES[provider.extra]) is not None
