"""What looks random and is no secret: hashes, integrity sums, public keys, data, and the ids of things."""

import base64
import re

from cursor_chat_history.store.text.secrets.names import words_of

_BY_SHAPE = re.compile(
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
_BY_WHAT_PRECEDES = re.compile(
    r"""(?: base64, | \bh1: | (?:/tmp|/nix/store|/var/folders|node_modules|DerivedData|/\.cache)/[\w./@+-]*
          | \.(?:jpe?g|png|svg|webp|js|css|html)":[ ]"  # a file, and then its sum
          | \$(?:2[abxy]|argon2\w*|scrypt|apr1|[156y])\$\S* | pbkdf2\S* | \{S?SHA\}  # a password's hash
        )\Z""",
    re.VERBOSE,
)
_BY_WHAT_FOLLOWS = re.compile(
    r"(?:\.[a-z]+)?\.[a-z][a-z0-9]{1,4}\b|\.apps\.|/node_modules|\("
)  # a file, a host or a call
_PUBLIC_LABEL = re.compile(
    r"""ids?|oid|[a-z]+clid|[ug]uid|ulid|ksuid|nanoid|cid|ray|hash(?:e[sd])?|sha|md|(?:check|sha)?sum|digest|integrity|e?tag
    |(?:finger|thumb)print|commit|blob|tree|revision|rev|nonce|cursor|public|pub|pubkey|publishable|site|sitekey|tx
    |idempotency|trace|request|verification|address|slug|version|build|challenge|page|next|after|state""",
    re.VERBOSE,
)
_BETWEEN_LABEL_AND_VALUE = ("is", "was", "key", "token", "value", "content", "of", "the", "b", "w")
_SEGMENT_BEFORE = re.compile(r"(?<![\w.-])([\w-]++)/\Z")
_SHOWS_ONE_THING = re.compile(
    r"[de]|[a-z_-]+s|file|design|board|track|episode|show|album|playlist|artist|channel|status"
)
_HOLDS_SECRETS = re.compile(r"hook|key|token|secret|service|invit|session|access|credential|trigger|link")
_PLAIN_TEXT = re.compile(rb"[\w,.!?'-]+(?: [\w,.!?'-]+)+\n?|<[ -~\s]+")


def is_public(token: str, before: str, after: str) -> bool:
    """Whether a token's shape, or the text on either side of it, shows it to be no secret."""
    if has_public_shape(token) or _BY_WHAT_PRECEDES.search(before) or _BY_WHAT_FOLLOWS.match(after):
        return True
    return has_public_label(before) or _is_id_in_path(before) or _encodes_plain_text(token)


def has_public_shape(token: str) -> bool:
    return bool(_BY_SHAPE.fullmatch(token))


def has_public_label(before: str) -> bool:
    """Whether the last word that names anything is one such as `id`, `checksum` or `public`."""
    words = words_of(before)
    if words[-2:] == ["session", "id"]:
        return False  # whoever has it is logged in
    for word in reversed(words[-4:]):
        if not word.isdigit() and word not in _BETWEEN_LABEL_AND_VALUE:
            return bool(_PUBLIC_LABEL.fullmatch(word))
    return False


def _is_id_in_path(before: str) -> bool:
    """In an address, an id follows the name of its collection, as in `/orders/…`."""
    segment = _SEGMENT_BEFORE.search(before)
    return bool(segment and _SHOWS_ONE_THING.fullmatch(segment[1]) and not _HOLDS_SECRETS.search(segment[1]))


def _encodes_plain_text(token: str) -> bool:
    """Whether this is a sentence or markup in base64. A login or a setting has `:` or `=`, and is neither."""
    opening = token[:200].rstrip("=")
    try:
        decoded = base64.b64decode(opening + "=" * (-len(opening) % 4), validate=True)
    except ValueError:
        return False
    return bool(_PLAIN_TEXT.fullmatch(decoded))
