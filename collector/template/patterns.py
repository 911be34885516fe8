"""The pattern language of templates, translated to RE2, whose time is linear in the URL's length."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

# What a capture takes when the pattern does not say. The others take some text within one segment.
SHAPES = {
    "doi": r"10\.\d{4,9}/.+?",
    "issn": r"\d{4}-?\d{3}[\dx]",
    "isbn": r"(?:97[89]-?)?(?:\d-?){9}[\dx]",
    "page": r"\d+",
}
FIELDS = ("item", "doi", "title", "issn", "isbn", "query", "page", "product", "database")
# A capture that fills no field. Its text is masked in the stored URL, and the mask fits it too, for rebuilds.
SECRET = "secret"
SECRET_MASK = "[secret]"
OPERATORS = {"(": "(?:", ")": ")", "|": "|", "[": "(?:", "]": ")?"}
CLOSERS = {"(": ")", "[": "]"}
REGEX_PIECE = r"\\.|[^{}\\]|\{[\d,]+\}"
# A capture's regex may hold further captures: a DOI often has the ISBN or the journal in it.
INNER_CAPTURE = re.compile(rf"\\.|\{{([a-z]+)(?::((?:{REGEX_PIECE})+))?\}}")
TOKEN = re.compile(
    rf"\\.|\*\*|\{{(\w*)(?::((?:{REGEX_PIECE}|\{{[a-z]+(?::(?:{REGEX_PIECE})+)?\}})+))?\}}|[\w.-]+|.",
    re.DOTALL,
)
PLAIN_GROUP = re.compile(r"(\\.|\[(?:\\.|[^]\\])*\])|\((?!\?)")

OPTIONS = re2.Options()
OPTIONS.encoding = re2.Options.Encoding.LATIN1  # URLs are bytes, in any character set
OPTIONS.case_sensitive = False
OPTIONS.dot_nl = True
OPTIONS.log_errors = False


class PatternError(ValueError):
    pass


@dataclass(frozen=True)
class Translation:
    regex: bytes
    fields: tuple[str, ...]  # one for each group of the regex


@cache  # every template of a family has the same patterns
def translate(pattern: str, *, in_path: bool) -> Translation:
    some_text = "[^/]+?" if in_path else ".+?"
    pieces: list[str] = []
    fields: list[str] = []
    open_brackets: list[str] = []
    for token in TOKEN.finditer(pattern.rstrip("/") if in_path else pattern):
        text, field, shape = token[0], token[1], token[2]
        if field is not None:
            pieces.append(_capture(field, shape, some_text, fields))
        elif text in OPERATORS:
            if text in CLOSERS:
                open_brackets.append(CLOSERS[text])
            elif text != "|" and (not open_brackets or open_brackets.pop() != text):
                raise PatternError(f"{text} closes nothing")
            pieces.append(OPERATORS[text])
        elif text in "{}":
            raise PatternError(f"{text} belongs to no capture")
        elif text == "/" and in_path:
            pieces.append("/+")
        else:
            wildcard = {"*": some_text, "**": ".*?", "#": r"\d+"}.get(text)
            pieces.append(wildcard or re.escape(text[-1] if text[0] == "\\" else text))
    if open_brackets:
        raise PatternError(f"{open_brackets[-1]} is missing")
    return Translation(f"(?:{''.join(pieces)}){'/*' if in_path else ''}".encode(), tuple(fields))


def literal_start(pattern: str) -> str:
    """The text that whatever fits the pattern starts with."""
    return re.split(r"[\\{(\[*#|]", pattern, maxsplit=1)[0]


def _capture(field: str, shape: str | None, some_text: str, fields: list[str]) -> str:
    """The regex of one capture. Its fields are added to `fields` in the order of their groups."""
    if (field or not shape) and field not in (*FIELDS, SECRET):
        raise PatternError(f"{{{field}}} is no capture; use one of {', '.join(FIELDS)}, {SECRET}")
    first = len(fields)
    fields += [field] if field else []
    if shape:
        regex = INNER_CAPTURE.sub(
            lambda inner: _capture(inner[1], inner[2], some_text, fields) if inner[1] else inner[0],
            _without_groups(shape),
        )
        if field and SECRET in fields[first:] and len(fields) > first + 1:
            raise PatternError("a secret may not be part of another capture, or hold one")
        if field == SECRET:
            regex = f"{re.escape(SECRET_MASK)}|{regex}"
    else:
        regex = SHAPES.get(field, some_text)
    return f"({regex})" if field else f"(?:{regex})"


def _without_groups(regex: str) -> str:
    return PLAIN_GROUP.sub(lambda found: found[1] or "(?:", regex)


@cache
def compile_regex(regex: bytes) -> Any:
    try:
        return re2.compile(regex, OPTIONS)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")) from None


@cache  # templates that have only their family's rules share one
def compile_set(regexes: tuple[bytes, ...]) -> Any:
    """One automaton, whose `Match(text)` lists in one pass the regexes that match the whole text."""
    together = re2.Set.FullMatchSet(OPTIONS)
    try:
        for regex in regexes:
            together.Add(regex)
        together.Compile()
    except re2.error:
        for regex in regexes:
            compile_regex(regex)  # a set does not say what is wrong with one
        raise PatternError("the rules are too large to compile") from None
    return together
