"""Recognising credentials, so that they stay out of files, commits, logs and children's environments."""

import os
import re

_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|(?:AUTH)?TOKEN|SECRET|PASSPHRASE|CREDENTIALS?|PAT|AUTH)(?:_|$)|PASSWO?R?D")
_NOT_A_NAME = re.compile(r"GIT_CONFIG_KEY_\d+")
_URL_PASSWORD = re.compile(r"://[^/\s:@]{0,200}:[^/\s@]{1,500}@")
_KEY = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    r"sk-[A-Za-z0-9_-]{32,400}|[sr]k_live_[A-Za-z0-9]{24,200}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|gh[pousr]_[A-Za-z0-9]{36,200}|github_pat_\w{40,200}|glpat-[\w-]{20,200}|npm_[A-Za-z0-9]{36}"
    r"|xox[abprs]-[A-Za-z0-9-]{24,200}|AIza[\w-]{35}|hf_[A-Za-z0-9]{34}\b"
    r")"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,20}"
    r"(?:[A-Za-z0-9+/=]{40,100}(?:\s|\\[rn]){0,20})+"
)
_PLACEHOLDER = re.compile(r"example|placeholder|dummy|fake|sample|your|redacted|test|xxxx|123456|abcdef", re.I)
_SHORTEST = 12


def is_credential(name: str, value: str) -> bool:
    """Whether an environment variable holds one."""
    return bool(_NAME.search(name.upper()) and not _NOT_A_NAME.fullmatch(name)) or has_password(value)


def has_password(text: str) -> bool:
    return bool(_URL_PASSWORD.search(text))


def _is_real(key: str) -> bool:
    if key.startswith("-----"):
        return len(set(key)) > 36
    words = re.fullmatch(r"(?:[a-z]{1,20}\d{0,2}[-_])+[a-z]{1,20}\d{0,2}", key)
    return not words and len(set(key)) >= 10 and not _PLACEHOLDER.search(key)


class Secrets:
    """Finds well-known key formats, and the values of this process's own credentials."""

    def __init__(self) -> None:
        held = {value for name, value in os.environ.items() if is_credential(name, value)}
        self._held = sorted((v for v in held if len(v) >= _SHORTEST and not v.startswith("/")), key=len, reverse=True)
        # A local database's address is in the environment and, rightly, in fixtures too.
        self._keys = [value for value in self._held if not has_password(value) and _is_real(value)]

    def find(self, text: str) -> set[str]:
        return {key for key in self._keys if key in text} | {key for key in _KEY.findall(text) if _is_real(key)}

    def redact_own(self, text: str) -> str:
        """For what a model reads. It must see the repository's text as it is, or it would write back the mask."""
        for key in self._keys:
            text = text.replace(key, "[redacted]")
        return text

    def redact(self, text: str) -> str:
        for value in self._held:
            text = text.replace(value, "[redacted]")
        return _KEY.sub(lambda key: "[redacted]" if _is_real(key[0]) else key[0], text)
