"""What plugins offer, and how they fared in the checks."""

import json
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from hbench.records import PluginEntry, Verdict
from hbench.views.plain import printable
from hbench.views.terminal import text_table


def plugins_view(entries: Sequence[PluginEntry]) -> RenderableType:
    rows = [
        (each.name, each.kind, each.package, each.fault or each.description.partition("\n")[0])
        for each in entries
    ]
    return text_table(("Name", "Kind", "From", "Summary"), rows)


def plugin_view(entry: PluginEntry) -> Group:
    def parts() -> Iterator[RenderableType]:
        yield Text(printable(f"{entry.name}: {entry.kind}, from {entry.package}"), style="bold")
        for paragraph in filter(None, [*entry.description.split("\n\n"), entry.fault]):
            yield Text("\n" + printable(" ".join(paragraph.split())))
        rows = [
            (
                name,
                "required"
                if known["required"]
                else json.dumps(known["default"])
                if "default" in known
                else "",
                " or ".join(map(str, known.get("choices") or known.get("types", ()))),
            )
            for name, known in entry.parameters.items()
        ]
        if rows:
            yield from ("", text_table(("Parameter", "Default", "Takes"), rows))
        if entry.citation:
            yield Text(f"\nCite: {printable(entry.citation)}")

    return Group(*parts())


def verdicts_view(verdicts: Sequence[Verdict]) -> Text:
    text = Text()
    for verdict in verdicts:
        text.append(*(("FAILED ", "red") if verdict.fault else ("ok     ", "green")))
        text.append(f"{verdict.check}\n")
        if verdict.fault:
            text.append(f"       {printable(verdict.fault)}\n       {verdict.mend}\n")
    passed = sum(not verdict.fault for verdict in verdicts)
    return text.append(f"{passed} of {len(verdicts)} checks passed.")
