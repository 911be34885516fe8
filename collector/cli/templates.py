"""`collector classify` and `collector templates`."""

import json
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from collector.cascade.classify import Classifier
from collector.cascade.examples import fields_of, template_errors
from collector.cli.options import config_option, ezproxy_option, json_option, use_ezproxy
from collector.common.command import Commands
from collector.common.errors import FootfallError
from collector.common.home import home, writable_folder
from collector.common.plurals import counted
from collector.common.terminal import printable, tell
from collector.config import load_config, load_library
from collector.template.hosts import typed_host
from collector.template.library import BUILT_IN, Library, Template

templates = Commands(
    lazy={
        "gaps": (
            "collector.cli.logs:gaps",
            "Rank a log's unknown hosts, and the shapes of URLs that no rule fits. Stores nothing.",
        )
    }
)


def _classifier(ezproxy_config: Path | None, config_file: Path | None) -> Classifier:
    config = use_ezproxy(load_config(config_file), ezproxy_config)
    return Classifier(load_library(config), config)


@click.command()
@ezproxy_option
@config_option
def classify(ezproxy_config: Path | None, config_file: Path | None) -> None:
    classifier = _classifier(ezproxy_config, config_file)
    for line in sys.stdin.buffer:
        if url := line.removeprefix(BOM_UTF8).strip():
            template, match = classifier.explain(url)
            answer = {"platform": template.id if template else None} | fields_of(match)
            sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
            if sys.stdin.isatty():
                sys.stdout.buffer.flush()


@templates.command("list")
@ezproxy_option
@config_option
@json_option
def list_templates(ezproxy_config: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Show every template's id, set, name and hosts, and the evidence for its rules."""
    library = load_library(use_ezproxy(load_config(config_file), ezproxy_config))
    listed = sorted(library.templates.values(), key=lambda template: (template.set, template.id))
    if as_json:
        rows = [
            {"id": t.id, "set": t.set, "name": t.name, "hosts": t.hosts}
            | {"evidence": t.head.evidence or None, "evidence_date": t.head.evidence_date}
            for t in listed
        ]
        print(json.dumps(rows, default=str))
        return
    for template in listed:
        more = f" and {len(template.hosts) - 2} more" if len(template.hosts) > 2 else ""
        hosts = ", ".join(template.hosts[:2]) + more
        print(
            printable(
                f"{template.id:<32} {template.set:<8} {template.name} ({hosts})  [{_evidence(template)}]"
            )
        )


def _evidence(template: Template) -> str:
    head = template.head
    return (f"{head.evidence_date}: " if head.evidence_date else "") + (head.evidence or "no evidence stated")


@templates.command()
@click.argument(
    "software", type=click.Choice(["woocommerce", "magento", "dspace", "vufind"], case_sensitive=False)
)
@click.argument("host", help="Your website's host.")
def new(software: str, host: str) -> None:
    """Write a template for a website of your own that runs this software."""
    host = typed_host(host, "HOST")
    name = host.removeprefix("*.")
    other = name.removeprefix("www.") if name.startswith("www.") else f"www.{name}"
    hosts = [host, other] if host == name else [host]
    text = (BUILT_IN / "site" / f"{software}.toml").read_text(encoding="utf-8")
    path = home() / "templates" / f"{name.replace('.', '-')}.toml"
    if path.exists():
        raise FootfallError(f"{path} is there already; edit it, or delete it first")
    writable_folder(path.parent)
    path.write_text(text.replace(f'["{software}.example"]', json.dumps(hosts)), encoding="utf-8")
    tell(f"Wrote {path}. It holds from the next import, and `analyzer rebuild` applies it to what is loaded.")


@templates.command()
@click.argument("names", nargs=-1, help="Ids of templates or families, files or folders. Default: all.")
@config_option
def check(names: Sequence[str], config_file: Path | None) -> None:
    """Run every example, and look for hosts that two templates claim."""
    paths = [Path(name).absolute() for name in names if Path(name).exists()]
    library = Library([*map(Path, load_config(config_file).templates), *paths])
    files = [*library.families.values(), *library.templates.values()]
    if names:
        for name in names:
            if not Path(name).exists() and all(file.id != name for file in files):
                raise FootfallError(f'there is no template, family, file or folder "{name}"')
        files = [
            f for f in files if f.id in names or any(Path(f.file).is_relative_to(path) for path in paths)
        ]
    found = list(template_errors(library, files))
    for error in found:
        print(printable(error))
    if found:
        raise FootfallError(f"{counted(len(found), 'error')} in the templates")
    examples = sum(len(file.body.examples) for file in files)
    tell(f"{counted(examples, 'example')} in {counted(len(files), 'file')}: all right.")


@templates.command()
@click.argument("url")
@click.option("--method", default="GET", help="The request's method.")
@click.option("--content-type", default="", show_default=False, help="The response's content type, if known.")
@ezproxy_option
@config_option
def explain(
    url: str, method: str, content_type: str, ezproxy_config: Path | None, config_file: Path | None
) -> None:
    """Say which rule fits a URL, or why none does."""
    trace: list[str] = []
    template, match = _classifier(ezproxy_config, config_file).explain(
        os.fsencode(url), method.upper(), content_type.lower(), trace
    )
    if template is None:
        print("No template claims this host.")
        return
    lines = [
        f"template: {template.id} ({template.name}), in the set {template.set}",
        f"file: {template.file}",
        f"evidence: {_evidence(template)}",
        *trace,
    ]
    if match:
        lines += [f"{name}: {value}" for name, value in fields_of(match).items() if value]
        if match.rule.kind == "background":
            lines.append("It is a background request, and no page view.")
        lines.append(f"stored as: {match.stored_url()}")
    elif template.is_stanza:
        lines.append("No rule fits, so it is recorded as a visit, with no URL, unless it is an asset.")
    elif trace:
        lines.append("So nothing is recorded.")
    else:
        lines.append("No rule fits, so nothing is recorded. The rules' paths:")
        lines += [f"  {rule.id}: {path.source}" for rule in template.rules.all for path in rule.paths]
    print(printable("\n".join(lines)))
