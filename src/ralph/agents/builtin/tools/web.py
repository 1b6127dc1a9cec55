"""Searching the web, with Brave or SerpAPI."""

import html
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx2

from ralph.agents.builtin.tls import tls
from ralph.agents.builtin.tools.tool import Toolbox, tool
from ralph.config.settings import Settings
from ralph.errors import Denied, ToolError
from ralph.text import one_line

_RESULTS = 5


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    parameters: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    results: Callable[[Any], Any]
    fields: tuple[str, str, str]
    """Of a result: its title, its address and its snippet."""


def service(settings: Settings) -> Service | None:
    if settings.network == "none":
        return None
    if key := os.environ.get(settings.brave_key_variable, "").strip():
        return Service(
            "Brave Search",
            "https://api.search.brave.com/res/v1/web/search",
            {"count": str(_RESULTS)},
            {"X-Subscription-Token": key, "Accept": "application/json"},
            lambda body: body.get("web", {}).get("results", []),
            ("title", "url", "description"),
        )
    if key := os.environ.get(settings.serp_key_variable, "").strip():
        return Service(
            "SerpAPI",
            "https://serpapi.com/search.json",
            {"engine": "google", "api_key": key},
            {},
            lambda body: body.get("organic_results", []),
            ("title", "link", "snippet"),
        )
    return None


@tool(only_reads=True)
async def search_web(box: Toolbox, query: str) -> str:
    """Search the web. Do so before you assume anything about an API, a library's version or a recent change."""
    chosen = service(box.stage.settings)
    assert chosen
    if box.stage.workspace.secrets.find(query):
        raise Denied("That query holds what looks like a real key.")
    try:
        async with httpx2.AsyncClient(verify=tls(), timeout=30, headers=chosen.headers) as http:
            response = await http.get(
                box.stage.settings.search_url or chosen.url, params={"q": query, **chosen.parameters}
            )
        if not response.is_success:
            raise ToolError(f"{chosen.name} answered {response.status_code}.")
        results = chosen.results(response.json())[:_RESULTS]
        return "\n\n".join(_describe(result, chosen) for result in results) or "No results."
    # The error's own text is left out, since it can hold the address and so the key.
    except (httpx2.HTTPError, ValueError, AttributeError, TypeError) as error:
        raise ToolError(f"{chosen.name} gave no usable answer ({type(error).__name__}).") from error


def _describe(result: dict[str, Any], chosen: Service) -> str:
    title, address, snippet = (one_line(str(result.get(name, "")), 1000) for name in chosen.fields)
    return "\n".join([_plain(title), address, _plain(snippet)])


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text))
