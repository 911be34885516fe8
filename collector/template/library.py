"""Finding template files, and the template for a host.

Only the head of each file is parsed at the start, and its rules when one of its hosts is first seen.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import get_args

from collector.common.errors import FootfallError
from collector.common.home import home
from collector.template.charsets import codec_of
from collector.template.hosts import most_specific, plain_host
from collector.template.patterns import FIELDS, PatternError
from collector.template.rules import Rule, Rules
from collector.template.schema import Body, Head, SetName, listed, parse

BUILT_IN = Path(__file__).parent.parent / "templates"
SETS: tuple[str, ...] = get_args(SetName)
FAMILIES = "families"
FIRST_TABLE = re.compile(r"^[ \t]*\[", re.MULTILINE)


class RuleFile:
    """The rules and examples of a family or a template."""

    def __init__(self, file: str, tables: str, built_in: bool) -> None:
        self.file = file
        self.id = os.path.basename(file)[: -len(".toml")].lower()
        self.built_in = built_in
        self._tables = tables

    @cached_property
    def body(self) -> Body:
        return parse(self._tables, Body, self.file)

    def rules_for(self, head: Head, id_prefix: str = "") -> Iterator[Rule]:
        for number, spec in enumerate(self.body.rule, 1):
            try:
                for recipe in spec.derive.values():
                    if re.search("[{}]", re.sub(rf"\{{({'|'.join(FIELDS)})\}}", "", recipe)):
                        raise PatternError(f'in "{recipe}": braces must hold the name of a capture')
                rule = Rule(spec, id_prefix + (spec.id or f"{spec.action}-{number}"), head)
                if not self.built_in:
                    rule.compile()
            except PatternError as error:
                raise FootfallError(f"{self.file}: rule {number}: {error}") from None
            yield rule


class Template(RuleFile):
    def __init__(
        self, file: str, text: str, folder: str, built_in: bool, families: dict[str, RuleFile]
    ) -> None:
        table = FIRST_TABLE.search(text)
        top = text[: table.start()] if table else text
        # Blank lines stand in for the head, so that errors give the file's own line numbers.
        super().__init__(file, "\n" * top.count("\n") + text[len(top) :], built_in)
        self.head = parse(top, Head, file)
        self.name = self.head.name
        self.set: str = self.head.set or (folder if folder in SETS else "library")
        self.hosts = [host.lower() for host in self.head.hosts]
        self.is_stanza = False  # made from an EZproxy stanza, so what no rule fits is a visit
        self._families = families

    @cached_property
    def rules(self) -> Rules:
        self._check_head()
        rules = list(self.rules_for(self.head))
        for name in listed(self.head.family):
            rules += self._families[name].rules_for(self.head, f"{name}/")
        try:
            return Rules(rules)
        except PatternError as error:
            raise FootfallError(f"{self.file}: {error}") from None

    @property
    def databases(self) -> dict[str, str]:
        """Codes and names. Most templates have none, and their tables stay unread."""
        found = self.body.databases if "databases" in self._tables else {}
        return {code.lower(): name for code, name in found.items()}

    def _check_head(self) -> None:
        head = self.head
        errors = [] if self.hosts else ["hosts is empty"]
        for host in self.hosts:
            bare = host.removeprefix("*.")
            if not bare or plain_host(bare.encode()) != bare:
                errors.append(f'"{host}" is no host name; write example.org or *.example.org')
        errors += [
            f'there is no family "{name}"' for name in listed(head.family) if name not in self._families
        ]
        errors += [f"{port} is no port" for port in head.ports if not 0 < port < 65536]
        if head.charset and not codec_of(head.charset):
            errors.append(f'the charset "{head.charset}" is unknown')
        if errors:
            raise FootfallError(f"{self.file}: {errors[0]}")


def bare_template(host: str) -> Template:
    """For one's own website, which needs no rules."""
    return Template(f"{host}.toml", f'name = "{host}"\nhosts = ["{host}"]\n', "site", True, {})


class Library:
    """Every template: the built-in ones, then those in the home's `templates` folder, then in `folders`.

    A later template replaces an earlier one of the same id, and takes over any host that both name.
    """

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self.templates: dict[str, Template] = {}
        self.families: dict[str, RuleFile] = {}
        self.unwatched_stanza_hosts: dict[str, str] = {}  # each with its stanza's title
        self._read_folder(BUILT_IN)
        if (own := home() / "templates").is_dir():
            self._read_folder(own)
        for folder in folders:
            if folder.is_file():
                self._read_file(str(folder), folder.parent.name, built_in=False)
            elif folder.is_dir():
                self._read_folder(folder)
            else:
                raise FootfallError(f"{folder}: no such folder of templates")
        self.claims = {host: template for template in self.templates.values() for host in template.hosts}
        for template in self.templates.values():
            if not template.built_in:
                template.rules  # noqa: B018 - a user's mistake must show now, not at the site's first request

    def _read_folder(self, top: Path) -> None:
        built_in = top.resolve().is_relative_to(BUILT_IN.resolve())
        for folder, subfolders, names in os.walk(top):
            subfolders.sort()
            folder_name = os.path.basename(folder)
            for name in sorted(names):
                if name.lower().endswith(".toml") and not name.startswith("."):
                    self._read_file(os.path.join(folder, name), folder_name, built_in)

    def _read_file(self, file: str, folder: str, built_in: bool) -> None:
        if folder == FAMILIES:
            family = RuleFile(file, read_text(file), built_in)
            self.families[family.id] = family
        else:
            template = Template(file, read_text(file), folder, built_in, self.families)
            self.templates.pop(template.id, None)
            self.templates[template.id] = template

    def add(self, template: Template) -> None:
        self.templates[template.id] = template
        self.claims |= dict.fromkeys(template.hosts, template)

    def for_host(self, host: str) -> Template | None:
        return most_specific(self.claims, host)

    def watched(self, names: Iterable[str]) -> set[str]:
        """The ids of the templates that these set names and ids stand for."""
        ids: set[str] = set()
        for name in names:
            if name in SETS:
                ids |= {template.id for template in self.templates.values() if template.set == name}
            elif name in self.templates:
                ids.add(name)
            else:
                raise FootfallError(
                    f'cannot watch "{name}": it is neither a set ({", ".join(SETS)}) '
                    "nor an id from `collector templates list`"
                )
        return ids


def read_text(file: str | Path) -> str:
    with open(file, "rb", buffering=0) as source:
        try:
            return source.read().decode().removeprefix("\N{BYTE ORDER MARK}")
        except UnicodeDecodeError as error:
            raise FootfallError(f"{file}: byte {error.start} is not UTF-8; save the file as UTF-8") from None
