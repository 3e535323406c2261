"""Secrets that are known by their own shape, wherever they stand."""

import re
import string
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span
from cursor_chat_history.store.text.secrets.public_tokens import has_public_shape
from cursor_chat_history.store.text.secrets.screening import screen_for

_SHAPES = [
    ("AKIA", r"[A-Z0-9]{16}\b"),  # AWS
    ("ASIA", r"[A-Z0-9]{16}\b"),
    ("AIza", r"[\w-]{30,}+"),  # Google
    ("GOCSPX-", r"[\w-]{20,}+"),
    ("ya29.", r"[\w.-]{20,}+"),
    ("gh", r"[pousr]_[A-Za-z0-9]{20,}+"),  # GitHub
    ("github_pat_", r"\w{20,}+"),
    ("gl", r"(?:pat|ptt|rt|dt)-[\w-]{20,}+"),  # GitLab
    ("glsa_", r"\w{30,}+"),  # Grafana
    ("sk-", r"(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}+"),  # OpenAI, Anthropic and others
    ("sk_", r"(?:live|test)_[A-Za-z0-9]{10,}+"),  # Stripe
    ("rk_", r"(?:live|test)_[A-Za-z0-9]{10,}+"),
    ("whsec_", r"[A-Za-z0-9+/]{20,}+"),
    ("xox", r"[abeprs]-[\w-]{10,}+"),  # Slack
    ("xapp-", r"\d-[\w-]{10,}+"),
    ("hooks.slack.com/", r"[\w/]{30,}+"),
    ("discord.com/api/webhooks/", r"[\w/-]{30,}+"),
    ("npm_", r"[A-Za-z0-9]{30,}+"),
    ("pypi-", r"AgE[\w-]{30,}+"),
    ("hf_", r"[A-Za-z0-9]{30,}+"),  # Hugging Face
    ("gsk_", r"[A-Za-z0-9]{30,}+"),  # Groq
    ("xai-", r"[A-Za-z0-9]{30,}+"),
    ("pplx-", r"[A-Za-z0-9]{40,}+"),  # Perplexity
    ("do", r"[opr]_v1_[a-f0-9]{40,}+"),  # DigitalOcean
    ("dapi", r"[a-f0-9]{32}\b"),  # Databricks
    ("dp.pt.", r"[A-Za-z0-9]{40,}+"),  # Doppler
    ("dckr_pat_", r"[\w-]{20,}+"),  # Docker Hub
    ("hvs.", r"[\w-]{24,}+"),  # Vault
    ("lin_api_", r"[A-Za-z0-9]{30,}+"),  # Linear
    ("ATATT3", r"[\w=-]{30,}+"),  # Atlassian
    ("PMAK-", r"[a-f0-9-]{40,}+"),  # Postman
    ("sntry", r"[su]_[\w+/=]{40,}+"),  # Sentry
    ("shp", r"(?:at|ss|ca|pa)_[a-f0-9]{30,}+"),  # Shopify
    ("sb_secret_", r"[\w-]{20,}+"),  # Supabase
    ("SG.", r"[\w-]{16,64}+\.[\w-]{30,}+"),  # SendGrid
    ("AGE-SECRET-KEY-", r"[A-Z0-9]{40,}+"),
    ("LS0tLS1CRUdJTi", r"[A-Za-z0-9+/=]{40,}+"),  # a PEM file in base64, as Kubernetes keeps one
    ("eyJ", r"(?<!-eyJ)(?<!_eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"),  # JSON web token
]
# The fixed start comes before the look behind, so that the engine can skip ahead to it.
_TOKENS = [
    (start, re.compile(f"{re.escape(start)}(?<![A-Za-z0-9]{re.escape(start)}){rest}", re.ASCII))
    for start, rest in _SHAPES
]

_NOT_DASHES = r"(?:(?!-----)[\s\S])"
_PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----\s*+("
    rf"(?:{_NOT_DASHES}{{0,100}}?[A-Za-z0-9+/=]{{40,}}+)++(?:{_NOT_DASHES}{{0,60}}(?=\s-----END))?"
    r"|[\sA-Za-z0-9+/=]{16,200}(?=\s-----END))"
)
# A part of a key that has lost its heading: whole lines of base64, with the shorter one that ends them.
_KEY_LINE = r"(?!0x)(?=[^\n]{0,76}?[a-z])(?=[^\n]{0,76}?[A-Z])(?=[^\n]{0,76}?\d)[A-Za-z0-9+/]{60,76}+={0,2}"
_KEY_LINES = re.compile(
    rf"^[ \t]*+({_KEY_LINE}(?:\r?\n[ \t]*+{_KEY_LINE})*+(?:\r?\n[ \t]*+[A-Za-z0-9+/]{{1,59}}+==?)?)\r?$",
    re.MULTILINE,
)

# Every shape goes on for at least ten characters after its start.
_may_have_token = screen_for((start for start, _ in _SHAPES), before="(?:^|[^A-Za-z0-9])", after="[!-~]{10}")

_TOKEN_CHARACTERS = f"{string.ascii_letters}{string.digits}_-+=/.".encode()
_EACH_AS_X = bytes.maketrans(_TOKEN_CHARACTERS, b"x" * len(_TOKEN_CHARACTERS))
_SHORTEST_TOKEN = b"x" * 15
_SHORTEST_KEY_LINE = b"x" * 60


def token_spans(text: str) -> Iterator[Span]:
    # Most prose has no long unbroken run of characters, and needs none of the patterns.
    runs = text.encode("ascii", "replace").translate(_EACH_AS_X)
    if _SHORTEST_TOKEN not in runs:
        return
    if _may_have_token(text):
        for start, token in _TOKENS:
            if start in text:
                yield from (found.span() for found in token.finditer(text))
    if "PRIVATE KEY" in text:
        for found in _PRIVATE_KEY.finditer(text):
            yield found.span(1)
    if _SHORTEST_KEY_LINE in runs:
        for found in _KEY_LINES.finditer(text):
            if not _is_path(found[1]) and not has_public_shape(found[1]):
                yield found.span(1)


def _is_path(run: str) -> bool:
    return run.count("/") * 12 > len(run) and "+" not in run
