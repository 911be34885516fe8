"""Fitting a request to a template's ordered rules, and reading its fields."""

import re
from typing import Any, Final, final

from collector.common.cache import Cache
from collector.records.record import Kind
from collector.template import scrub, urls
from collector.template.charsets import codec_of, to_text
from collector.template.patterns import (
    SECRET,
    SECRET_MASK,
    PatternError,
    compile_regex,
    compile_set,
    translate,
)
from collector.template.schema import Head, RuleSpec, listed

# Finding captures costs more per byte than matching, and no real path or identifier comes near this.
MAX_CAPTURED_BYTES: Final = 4096
MAX_CACHED_PATHS: Final = 64  # for each template, of paths that name no item, such as /search
# A browser's preflight, or an upload, says nothing about reading.
READING_METHODS: Final = frozenset(["", "GET", "POST", "HEAD"])
DATABASE_CODE: Final = re.compile(rb"[a-z0-9][a-z0-9._-]{1,39}")
MAX_DATABASES_BYTES: Final = (
    1000  # a discovery service searches a hundred at once, with codes of 3 to 6 letters
)

Captures = dict[str, bytes]


@final
class Pattern:
    def __init__(self, source: str, in_path: bool = False) -> None:
        try:
            translation = translate(source, in_path=in_path)
        except PatternError as error:
            raise PatternError(f'in "{source}": {error}') from None
        self.source = source
        self.regex = translation.regex
        groups = list(enumerate(translation.fields, 1))
        self._groups = [(group, field) for group, field in groups if field != SECRET]
        self.fields = tuple(field for _, field in self._groups)
        self.secret_groups = [group for group, field in groups if field == SECRET]
        # "*" and a bare capture take any value, however long, and need no regex.
        self.takes_all = not in_path and self.regex in (b"(?:.+?)", b"(?:(.+?))")
        self._compiled: Any = None

    def compiled(self) -> Any:
        if self._compiled is None:
            self._compiled = compile_regex(self.regex).fullmatch
        return self._compiled

    def capture(self, text: bytes, captures: Captures) -> bool:
        """Whether the whole text fits. A field captured more than once is joined with slashes."""
        if self.takes_all:
            if text and self.fields:
                _add(captures, self.fields[0], text)
            return len(text) > 0
        if len(text) > MAX_CAPTURED_BYTES:
            return False
        found = self.compiled()(text)
        if found is None:
            return False
        for group, field in self._groups:
            span: tuple[int, int] = found.span(group)
            start, end = span
            if end > start:
                _add(captures, field, text[start:end])
        return True

    def masked(self, text: bytes) -> bytes:
        """The text less its secrets. If it does not fit, they could be anywhere, so all of it goes."""
        mask = SECRET_MASK.encode()
        found = self.compiled()(text) if len(text) <= MAX_CAPTURED_BYTES else None
        if found is None:
            return mask
        for group in reversed(self.secret_groups):
            start, end = found.span(group)
            if end > start:
                text = text[:start] + mask + text[end:]
        return text


def _add(captures: Captures, field: str, value: bytes) -> None:
    captures[field] = captures[field] + b"/" + value if field in captures else value


def _by_name(patterns: dict[str, str]) -> list[tuple[bytes, Pattern]]:
    return [(name.lower().encode(), Pattern(source)) for name, source in patterns.items()]


@final
class Rule:
    def __init__(self, spec: RuleSpec, rule_id: str, head: Head) -> None:
        self.id = rule_id
        self.kind: Kind = "shared_download" if spec.shared_host else "hit"
        if spec.background is not None and not spec.shared_host:
            self.kind = "background" if spec.background else "navigation"
        self.action: str = spec.action
        self.ignores: bool = spec.action == "ignore"
        self.step: str | None = spec.step
        self.one_click: bool = spec.one_click
        self.paths = [Pattern(path, True) for path in listed(spec.path)]
        self.host = Pattern(spec.host) if spec.host else None
        self.method = spec.method.upper()
        self.content_type = Pattern(spec.content_type) if spec.content_type else None
        self.params = _by_name(spec.params)
        self.optional = _by_name(spec.optional)
        self.secret_params = [pair for pair in self.params + self.optional if pair[1].secret_groups]
        self.has_secrets = bool(self.secret_params) or any(path.secret_groups for path in self.paths)
        self.search = [name.lower().encode() for name in listed(spec.search)]
        self.form = spec.form
        self.paging = [(name.lower().encode(), first) for name, first in spec.paging.items()]
        self.derive: list[tuple[str, str]] = list(spec.derive.items())
        self.charset_params = [name.lower().encode() for name in listed(head.charset_param)]
        self.legacy_codec = codec_of(head.charset)
        self.database_params = [name.lower().encode() for name in listed(head.database_param)]
        self.cross_search = [code.lower().encode() for code in head.cross_search]
        names = [name for name, _ in self.params + self.optional] + [name for name, _ in self.paging]
        self.named = frozenset(names + self.search + self.charset_params + self.database_params)
        for name in sorted(self.named & scrub.SECRET_PARAMS):
            raise PatternError(f'the parameter "{name.decode()}" can hold a secret, so no rule may name it')

    def compile(self) -> None:
        """Raises now what would otherwise wait for the first request."""
        conditions = [pattern for _, pattern in self.params + self.optional]
        for pattern in [*self.paths, self.host, self.content_type, *conditions]:
            if pattern is not None:
                pattern.compiled()

    def obstacle(
        self, method: str, host: str, content_type: str, params: dict[bytes, bytes], captures: Captures
    ) -> str:
        """What, besides the path, keeps the request from fitting; "" if nothing does."""
        if self.method and method and method != self.method:
            return "method"
        if self.host is not None and not self.host.capture(host.encode(), captures):
            return "host"
        if self.content_type is not None and not self.content_type.capture(content_type.encode(), captures):
            return "content type"
        for name, pattern in self.params:
            if name not in params or not pattern.capture(urls.unescape(params[name], True), captures):
                return "parameter " + name.decode()
        return ""


@final
class Match:
    """What a rule read from a request."""

    def __init__(
        self, rule: Rule, path: bytes, query_string: bytes, params: dict[bytes, bytes], captures: Captures
    ) -> None:
        self.rule = rule
        self.path = path  # with its secrets masked
        self._whole_path = path
        self._query_string = query_string
        self.params = params
        self._stated_codec = ""
        for name in rule.charset_params:
            self._stated_codec = self._stated_codec or codec_of(params.get(name, b"").decode("latin-1"))
        for name, pattern in rule.optional:
            if name in params and not any(field in captures for field in pattern.fields):
                pattern.capture(urls.unescape(params[name], True), captures)
        for name in rule.search:
            if "query" not in captures and (typed := urls.unescape(params.get(name, b""), True).strip()):
                captures["query"] = typed
        self.database: str | None = None
        if rule.database_params or "database" in captures:
            self._read_databases(captures.get("database", b""))
        fields: dict[str, str] = {}
        for field, raw in captures.items():
            if text := self.decoded(raw):
                fields[field] = text
        for field, recipe in rule.derive:
            if field not in fields or "{" + field + "}" in recipe:
                _derive(fields, field, recipe)
        self.doi = fields["doi"].lower() if "doi" in fields else None
        self.item = fields.get("item") or self.doi
        self.title_id = fields.get("title")
        self.issn = _plain_issn(fields["issn"]) if "issn" in fields else None
        self.isbn = fields["isbn"].replace("-", "").upper() if "isbn" in fields else None
        self.product = fields.get("product")
        self.query = fields.get("query")
        self.page_turn = _is_later(captures.get("page", b""), 1)
        for name, first in rule.paging:
            self.page_turn = self.page_turn or _is_later(params.get(name, b""), first)

    def _read_databases(self, captured: bytes) -> None:
        codes = _database_codes([captured])
        for name in self.rule.database_params:
            if name in self.params:
                # The stored URL has a parameter once, so it must list all the values.
                given = _database_codes(urls.all_values(self._query_string, name))
                self.params[name] = b",".join(given)
                codes = codes or given
        joined = b",".join([code for code in codes if code not in self.rule.cross_search])
        if 0 < len(joined) <= MAX_DATABASES_BYTES:
            self.database = joined.decode()

    def mask_secrets(self, path_pattern: Pattern) -> None:
        if path_pattern.secret_groups:
            self.path = urls.escape(path_pattern.masked(urls.unescape(self.path)), True)
        for name, pattern in self.rule.secret_params:
            if value := self.params.get(name):
                self.params[name] = urls.escape(pattern.masked(urls.unescape(value, True)), False)

    def decoded(self, raw: bytes) -> str:
        return to_text(raw, self._stated_codec, self.rule.legacy_codec)

    def param(self, name: bytes) -> str | None:
        value = self.params.get(name)
        return (self.decoded(urls.unescape(value, True)) or None) if value else None

    def stored_url(self) -> str:
        """The path, with only those parameters that the rule names."""
        url = self.path
        if self.params:
            mark = b"?"
            for name, value in self.params.items():
                if name in self.rule.named:
                    url = b"".join([url, mark, name, b"=", value])
                    mark = b"&"
        return scrub.storable(url)

    def stable_url(self) -> bytes:
        """All of the URL that stays the same between two clicks on one link. Only its hash may be stored."""
        query = scrub.without_volatile(self._query_string, self.rule.named) if self._query_string else b""
        return self._whole_path + b"?" + query if query else self._whole_path


def _database_codes(values: list[bytes]) -> list[bytes]:
    codes = {code.strip() for code in urls.lowered(b",".join(values)).split(b",")}
    return sorted([code for code in codes if DATABASE_CODE.fullmatch(code)])


def _derive(fields: dict[str, str], field: str, recipe: str) -> None:
    try:
        value = recipe.format_map(fields)
    except KeyError:
        return  # the recipe needs a capture that this URL lacks
    fields[field] = value


def _plain_issn(issn: str) -> str:
    digits = issn.replace("-", "").upper()
    return digits[:4] + "-" + digits[4:]


def _is_later(page: bytes, first: int) -> bool:
    return 0 < len(page) < 10 and page.isdigit() and int(page) > first


@final
class Rules:
    """A template's own rules, then its families'. The first that fits decides."""

    def __init__(self, rules: list[Rule]) -> None:
        self.all = rules
        self._paths = [(rule, path) for rule in rules for path in rule.paths]
        self._fitting = compile_set(tuple([path.regex for _, path in self._paths])).Match
        self._fixed_paths: Cache[list[int]] = Cache(MAX_CACHED_PATHS)
        self.has_secrets = any(rule.has_secrets for rule in rules)
        self.reads_forms = any(rule.form for rule in rules)

    def _candidates(self, path: bytes) -> list[int] | None:
        """The places of the patterns that fit it, in order."""
        found: list[int] | None = self._fitting(path) if len(path) <= MAX_CAPTURED_BYTES else None
        if found is not None and len(found) > 1:
            found.sort()
        return found

    def match(
        self, method: str, host: str, target: bytes, content_type: str, trace: list[str] | None = None
    ) -> Match | None:
        """An unknown method or content type is "". `trace` is told why each rule with a fitting path failed."""
        found = self.first_fit(method, host, target, content_type, trace)
        return None if found is None or found.rule.ignores else found

    def first_fit(
        self, method: str, host: str, target: bytes, content_type: str, trace: list[str] | None = None
    ) -> Match | None:
        """The same, though the rule may be one that says to ignore the request."""
        if not self.all or method not in READING_METHODS:
            return None
        path, query_string = scrub.split_target(target)
        plain_path = urls.unescape(path)
        known = self._fixed_paths.get(plain_path)
        candidates = self._candidates(plain_path) if known is None else known
        if candidates is None:
            return None
        params = urls.parse_params(query_string)
        for index in candidates:
            rule, pattern = self._paths[index]
            captures: Captures = {}
            if pattern.fields:
                pattern.capture(plain_path, captures)
                if "query" in captures:
                    captures["query"] = captures["query"].replace(b"+", b" ")
            obstacle = rule.obstacle(method, host, content_type, params, captures)
            if trace is not None and (obstacle or rule.ignores):
                outcome = f"but the {obstacle} does not" if obstacle else "and the rule says to ignore it"
                trace.append(f"rule {rule.id}: the path fits {pattern.source}, {outcome}")
            if not obstacle:
                if known is None and not pattern.fields and not pattern.secret_groups:
                    self._fixed_paths.put(plain_path, candidates)
                found = Match(rule, path, query_string, params, captures)
                if rule.has_secrets:
                    found.mask_secrets(pattern)
                return found
        return None
