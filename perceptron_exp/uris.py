"""Keeping secrets out of files and messages. Of a URI, only what is known to be no secret is ever written."""

import re
from urllib.parse import quote, unquote

HIDDEN = "***"
_PUBLIC_OPTIONS = frozenset(
    {"application_name", "charset", "connect_timeout", "driver", "host", "mode", "port", "sslmode", "timeout", "uri"}
)
_URI = re.compile(r"[A-Za-z][\w+.-]*://\S+")


def _split(uri: str) -> tuple[str, list[str]]:
    """The URI with HIDDEN in place of whatever may be a secret, and those parts."""
    scheme, slashes, rest = uri.partition("://")
    if not slashes:  # a folder, or an address without its scheme
        return (HIDDEN, re.split("[:@?&;=]", uri)) if re.search("[@?;]", uri) else (uri, [])
    secrets, user = [], ""
    if "@" in rest and not rest.startswith("/"):
        credentials, _, rest = rest.rpartition("@")
        name, colon, password = credentials.partition(":")
        if scheme.startswith("postgresql"):  # there, a user's name is a role; elsewhere it may be a token
            secrets, user = [password], f"{name}:{HIDDEN}@" if colon else f"{name}@"
        else:
            secrets, user = [credentials, name, password], f"{HIDDEN}@"
        if re.search(r"[?;#]", credentials):  # the @ may be inside an option, so nothing is sure to be the host
            return f"{scheme}://{HIDDEN}", [name, *secrets, *re.split(r"[?&;#=]", f"{credentials}@{rest}")[1:]]

    def hidden(option: re.Match[str]) -> str:
        name, equals, value = option[2].partition("=")
        if equals and name.lower() in _PUBLIC_OPTIONS:
            return option[0]
        if equals and name.isidentifier():
            secrets.extend([value, *re.findall(r"=([^;]+)", unquote(value))])  # ODBC packs settings into one value
            return f"{option[1]}{name}={HIDDEN}"
        secrets.append(option[2])
        return option[1] + HIDDEN

    marks = "?" if rest.startswith("/") else "?;#"  # a file's path may hold the others
    place = re.split(f"[{marks}]", rest)[0]
    options = re.sub(r"([?&;#])([^&;#]+)", hidden, rest[len(place) :])
    return f"{scheme}://{user}{place}{options}", secrets


def public(uri: str) -> str:
    return _split(uri)[0]


def redact(text: str) -> str:
    """The text, with each URI in it made public."""
    return _URI.sub(lambda match: public(match[0]), text)


def scrubbed(text: str, uri: str) -> str:
    """The text without this URI's secrets, wherever and however a library has quoted them."""
    text = redact(text.replace(uri, public(uri)))
    forms = {form for secret in _split(uri)[1] for form in (secret, unquote(secret), quote(secret, safe=""))}
    for form in sorted(filter(None, forms), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])", HIDDEN, text)
    return text
