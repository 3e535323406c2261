"""Secrets that are known by their own shape: vendors' tokens, private keys, random tokens and keys in hex."""

import base64
import re
from collections.abc import Iterator

from cursor_chat_history.store.marks import Span
from cursor_chat_history.store.redaction.values import (
    COMMIT_HASH_LENGTH,
    UUID,
    is_random,
    prefilter,
    words_of,
)

# Each vendor's tokens: their fixed start, and a pattern for the rest.
_VENDOR_SHAPES = [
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
_VENDOR_TOKENS = [
    (start, re.compile(f"{re.escape(start)}(?<![A-Za-z0-9]{re.escape(start)}){rest}", re.ASCII))
    for start, rest in _VENDOR_SHAPES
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

# Rust's patterns cannot look around, and without that a shape only matches more.
_LOOKS_AROUND = re.compile(r"\(\?[=<][^)]*\)|\\b|(?<=\})\+")
_VENDOR_HINT = "|".join(re.escape(start) + _LOOKS_AROUND.sub("", rest) for start, rest in _VENDOR_SHAPES)
may_have_token = prefilter(rf"(?-u:{_VENDOR_HINT})|PRIVATE KEY|(?m:^)[ \t]*[A-Za-z0-9+/]{{60}}")

_SHORTEST_RANDOM = 20
_SHORTEST_WITH_SLASHES = 32
_LOOK_AROUND = 80

# Not straight after a backslash, where the first letter may be that of `\n`.
_RUN = re.compile(
    rf"(?:(?<=\\[nrt])|(?<![\w+/\\-]))(?:[\w+/-]|%2[BF]){{{_SHORTEST_RANDOM},}}+(?:(?:=|%3D){{1,2}}+(?![\w\"'$]\w))?",
    re.ASCII,
)
_LONG_SEGMENT = re.compile(rf"[^/]{{{_SHORTEST_RANDOM},}}")
_SEPARATOR = re.compile(r"[_+/=-]|%2[BF]|%3D")
_PLAIN_PART = re.compile(
    r"[A-Z]?[a-z]+|(?:[A-Z][a-z]{2,})+|[A-Z]+|\d*|(?:0x)?[0-9a-f]{6,}|[0-9A-F]{6,}|[vV]\d+|[\dT]+Z?"
)
_HEX = re.compile(r"(?:0x|[gvI])?(?:[0-9a-f]+|[0-9A-F]+)")
_UUID = re.compile(UUID)
_HEX_PREFIX = "(?:key|api|sk|secret|token|tok|pat|live)(?:[_-][a-z0-9]{1,8})?[_-]"
_PREFIXED_HEX = re.compile(rf"(?:[a-z]+[_-])?{_HEX_PREFIX}[0-9a-f]{{24,}}")
_DOTTED_REST = re.compile(r"(?:[.~][\w-]{6,}+)++", re.ASCII)

# Few names and paths have two of these: a digit inside a word, capitals close together, a pile of consonants.
_ODDITY = (
    "(?:[0-9][G-Zg-z]|[G-Zg-z][0-9]+[A-Za-z]|[a-z][A-Z][a-z]?[A-Z]|[A-Z]{2}[a-z]{1,2}[A-Z]"
    "|[b-df-hj-np-tv-xz]{5}|[B-DF-HJ-NP-TV-XZ]{5})"
)
RANDOM_TOKEN_HINT = f"{_ODDITY}[A-Za-z0-9_+/-]*{_ODDITY}|{_HEX_PREFIX}[0-9a-f]{{24}}"
_may_be_random = prefilter(RANDOM_TOKEN_HINT)

# What looks random and is no secret: hashes, integrity sums, public keys, data, and the ids of things.
_PUBLIC_SHAPE = re.compile(
    r"""
    # An integrity sum, or a hash that says what it is
      (?i:sha|md|blake)\d+[a-z]?[-_=].*
    # An object of a model's API, or a key that is made to be published
    | (?:(?:srv|mcp)?toolu|tooluse|call|fc|rs|msg|msgbatch|resp|req|chatcmpl|cmpl|pk|sb_publishable|cs_test)
      [_-][\w-]+
    # An object of another service. Some keys begin alike, but are longer
    | (?: run | step | asst | thread | file | batch | ftjob | vs | org | proj | prj | dpl | team | user | usr
        | acct | cus | ch | pi | pm | in | ii | il | re | si | sub | seti | evt | txn | tr | po | prod | price
        | plan | card | order | ord | inv | pay | job | task | ses | session | conv | doc | event | trace
      )[_-][A-Za-z0-9]{8,29}
    | [\w-]+[_-]01[A-Za-z0-9]{22}  # any id of Anthropic's, such as ends the name of an agent's branch
    | _+Z[NSTL]\w+ | _R[NI]\w+  # a name as a compiler mangles it
    | [A-Z]{1,5}_[kl][A-Za-z][\w-]+ | MD[A-Za-z0-9]{10,40}=*  # a node of GitHub's GraphQL API
    | (?:\w+[_-])?0[0-7][0-9A-HJKMNP-TV-Z]{24} | 01[0-9a-hjkmnp-tv-z]{24} | c[j-m][a-z0-9]{23}  # ULID, CUID
    | Qm\w{44} | baf[ky][a-z2-7]{50,} | (?:bc|tb|age|npub)1[a-z0-9]{38,} # public addresses
    | UC[\w-]{22} | PL[\w-]{32}  # a channel and a playlist on YouTube
    | eyJ(?:hbGci|0eXAi)\w{0,30}  # the header of a JSON web token, without the rest
    | \d+-[a-z0-9]{32}  # Google's id of an OAuth client
    # In base64: a public key, a certificate, a picture, a font, an archive or a program
    | (?: AAAA[BCE][23][NV] | MIIBIjAN | MIICIjAN | MIGfMA0 | MFkwEw | MCowBQ | iVBORw | /9j/ | R0lGOD | UklGR
        | MII..[DTjz]CC | d09G | JVBER | UEsDB | H4sI | AGFzbQ ).*
    """,
    re.VERBOSE,
)
_BEFORE_PUBLIC = re.compile(
    r"""(?: base64, | \bh1: | (?:/tmp|/nix/store|/var/folders|node_modules|DerivedData|/\.cache)/[\w./@+-]*
          | \.(?:jpe?g|png|svg|webp|js|css|html)":[ ]"  # a file, and then its sum
          | \$(?:2[abxy]|argon2\w*|scrypt|apr1|[156y])\$\S* | pbkdf2\S* | \{S?SHA\}  # a password's hash
        )\Z""",
    re.VERBOSE,
)
# A file, a host or a call.
_AFTER_PUBLIC = re.compile(r"(?:\.[a-z]+)?\.[a-z][a-z0-9]{1,4}\b|\.apps\.|/node_modules|\(")
_PUBLIC_LABEL = re.compile(
    r"""ids?|oid|[a-z]+clid|[ug]uid|ulid|ksuid|nanoid|cid|ray|hash(?:e[sd])?|sha|md|(?:check|sha)?sum|digest|integrity|e?tag
    |(?:finger|thumb)print|commit|blob|tree|revision|rev|nonce|cursor|public|pub|pubkey|publishable|site|sitekey|tx
    |idempotency|trace|request|verification|address|slug|version|build|challenge|page|next|after|state""",
    re.VERBOSE,
)
_BETWEEN_LABEL_AND_VALUE = ("is", "was", "key", "token", "value", "content", "of", "the", "b", "w")
_SEGMENT_BEFORE = re.compile(r"(?<![\w.-])([\w-]++)/\Z")
_NAMES_A_COLLECTION = re.compile(
    r"[de]|[a-z_-]+s|file|design|board|track|episode|show|album|playlist|artist|channel|status"
)
_NAMES_SECRETS = re.compile(r"hook|key|token|secret|service|invit|session|access|credential|trigger|link")
_PLAIN_TEXT = re.compile(rb"[\w,.!?'-]+(?: [\w,.!?'-]+)+\n?|<[ -~\s]+")

_URL = re.compile(r"(?:https?|wss?)://[\w.:-]++(?P<path>/[\w./@:-]{0,400}+)")
_HEX_SEGMENT = re.compile(rf"(?<=/)(?:[0-9a-f]{{24,}}+|{UUID})(?=[/@]|\.?\Z)")
_GRANTS_ACCESS = re.compile(
    r"(?i)hooks?|\bping\b|\b(?:key|token|secret|reset|invite|magic|integration|private)/|/reset-"
)
_NAMES_AN_OBJECT = re.compile(r"git(?:hub|lab)|/(?:commits?|blob|tree|raw|runs)/|cdn|static|assets|notion")
_AFTER_THE_HOST_OR_VERSION = re.compile(r"(?:/api|(?:/\w+)?/v\d)?/")
_HOST_OF_AN_API = re.compile(r"[/.-](?:api|rpc)[.-][\w.-]+/[\w/]*\Z")

_HEX_VARIABLE = re.compile(r"""\b([A-Z][A-Z0-9_]{2,60}+)=["']?([0-9a-f]{32,}+)(?![\w.-])""")
_NAMES_A_HASH = re.compile(r"SHA|SUM|HASH|MD5|DIGEST|COMMIT|REV|REF|TAG|HEAD|BASE|GIT|IMAGE|_ID|TREE|ZONE")
HEX_KEY_HINT = rf"://[^ \n]*/(?:[0-9a-f]{{24}}|{UUID})|[A-Z]=[\x22']?[0-9a-f]{{32}}"


def token_spans(text: str) -> Iterator[Span]:
    """Find the tokens that have a known vendor's format, and private keys."""
    for start, token in _VENDOR_TOKENS:
        if start in text:
            yield from (found.span() for found in token.finditer(text))
    for found in _PRIVATE_KEY.finditer(text):
        yield found.span(1)
    for found in _KEY_LINES.finditer(text):
        if not _is_path(found[1]) and not _has_public_shape(found[1]):
            yield found.span(1)


def random_token_spans(line: str) -> Iterator[Span]:
    """Find long random tokens. One is a secret wherever it stands, unless it is known to be public."""
    for run in _RUN.finditer(line):
        if not _may_be_random(run[0]):
            continue
        for start, end in _tokens_in(run):
            token = line[start:end]
            is_candidate = _is_drawn_at_random(token) or _PREFIXED_HEX.fullmatch(token)
            if is_candidate and not is_public(token, *_around(line, start, end)):
                rest = _DOTTED_REST.match(line, end, end + _LOOK_AROUND)
                yield start, rest.end() if rest and is_random(rest[0]) else end


def hex_key_spans(line: str) -> Iterator[Span]:
    """Find keys in hex or shaped like a UUID, which only the URL or setting around them tells from a hash."""
    for url in _URL.finditer(line):
        for segment in _HEX_SEGMENT.finditer(line, *url.span("path")):
            if _is_key_in_url(url, segment):
                yield segment.span()
    for found in _HEX_VARIABLE.finditer(line):
        name, value = found.groups()
        if (
            len(value) != COMMIT_HASH_LENGTH
            and not _NAMES_A_HASH.search(name)
            and not _has_public_label(name)
        ):
            yield found.span(2)


def is_public(token: str, before: str, after: str) -> bool:
    """Whether a token's shape, or the text on either side of it, shows it to be no secret."""
    if _has_public_shape(token) or _BEFORE_PUBLIC.search(before) or _AFTER_PUBLIC.match(after):
        return True
    return _has_public_label(before) or _is_id_in_path(before) or _encodes_plain_text(token)


def _is_path(run: str) -> bool:
    return run.count("/") * 12 > len(run) and "+" not in run


def _around(line: str, start: int, end: int) -> tuple[str, str]:
    return line[max(0, start - _LOOK_AROUND) : start], line[end : end + _LOOK_AROUND]


def _tokens_in(run: re.Match[str]) -> list[Span]:
    """Cut a run at its slashes, if they are those of a path."""
    if "/" not in run[0] or _is_base64(run[0]):
        return [run.span()]
    before, after = _around(run.string, *run.span())
    is_url = "://" in before.rpartition(" ")[2] + run[0][:3]
    if not is_url and is_public(run[0], before, after):
        return []
    return [segment.span() for segment in _LONG_SEGMENT.finditer(run.string, *run.span())]


def _is_base64(run: str) -> bool:
    """Whether the slashes in a run are a part of one token, and not of a path."""
    if "-" in run or "_" in run or run.startswith("//"):
        return False
    if "+" in run or run.endswith("="):
        return is_random(run)
    has_folder = any(
        re.fullmatch(r"[A-Z]?[a-z]{4,}|[a-z]{3,}[A-Z][a-z]+|[a-z]{3}|v\d", part) for part in run.split("/")
    )
    return len(run) >= _SHORTEST_WITH_SLASHES and not has_folder


def _is_drawn_at_random(token: str) -> bool:
    """Whether enough is random once words, numbers, hashes and UUIDs are set aside."""
    parts = _SEPARATOR.split(_UUID.sub("", token))
    mixed = "-".join(part for part in parts if not _is_plain(part))
    if re.fullmatch(r"[0-9a-fx-]*|[0-9A-Fx-]*", mixed) or not is_random(mixed):
        return False
    # A token's own dashes may have cut off a few letters that read as a word.
    return len(mixed) >= _SHORTEST_RANDOM or (len(mixed) >= 0.7 * len(token) and is_random(token))


def _is_plain(part: str) -> bool:
    if len(part) >= _SHORTEST_RANDOM:
        return bool(_HEX.fullmatch(part)) or not is_random(part)
    return bool(_PLAIN_PART.fullmatch(part))


def _is_key_in_url(url: re.Match[str], segment: re.Match[str]) -> bool:
    before = url.string[url.start() : segment.start()]
    if _NAMES_AN_OBJECT.search(before):
        return False
    if _GRANTS_ACCESS.search(before):
        return True
    if "-" in segment[0] or is_public(segment[0], before, ""):
        return False
    path = url.string[url.start("path") : segment.start()]
    return bool(_AFTER_THE_HOST_OR_VERSION.fullmatch(path) or _HOST_OF_AN_API.search(before))


def _has_public_shape(token: str) -> bool:
    return bool(_PUBLIC_SHAPE.fullmatch(token))


def _has_public_label(before: str) -> bool:
    """Whether the last word that names anything is one such as `id`, `checksum` or `public`."""
    words = words_of(before)
    if words[-2:] == ["session", "id"]:
        return False  # whoever has it is logged in
    for word in reversed(words[-4:]):
        if not word.isdigit() and word not in _BETWEEN_LABEL_AND_VALUE:
            return bool(_PUBLIC_LABEL.fullmatch(word))
    return False


def _is_id_in_path(before: str) -> bool:
    """Whether the token follows the name of a collection in a URL, as an id does in `/orders/…`."""
    segment = _SEGMENT_BEFORE.search(before)
    return bool(
        segment and _NAMES_A_COLLECTION.fullmatch(segment[1]) and not _NAMES_SECRETS.search(segment[1])
    )


def _encodes_plain_text(token: str) -> bool:
    """Whether this is a sentence or markup in base64. A login or a setting has `:` or `=`, and is neither."""
    opening = token[:200].rstrip("=")
    try:
        decoded = base64.b64decode(opening + "=" * (-len(opening) % 4), validate=True)
    except ValueError:
        return False
    return bool(_PLAIN_TEXT.fullmatch(decoded))
