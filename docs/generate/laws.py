"""Copies the output of `variate list --markdown`, adding each law's entry in densities.ini."""
import sys
from configparser import ConfigParser, SectionProxy
from pathlib import Path


def support(entry: SectionProxy) -> str:
    if "support" not in entry:
        return "every x"
    whole = ", in whole numbers" if "mass" in entry else ""
    return entry["support"] + whole


def formulas(entry: SectionProxy) -> list[str]:
    parts = {label: entry.get(label, "") for label in ("cdf", "density", "mass", "where")}
    parts |= {"support": support(entry), "other forms": entry.get("other", "")}
    return [f"{'' if i else label + ':':13}{line}"
            for label, text in parts.items() for i, line in enumerate(text.splitlines())]


def description(entry: SectionProxy) -> str:
    text = ""
    if "density" in entry or "mass" in entry:
        text += "\n".join(["", "```text", *formulas(entry), "```", ""])
    if "note" in entry:
        text += f"\n{entry['note']}\n"
    return text


def main() -> None:
    entries = ConfigParser(interpolation=None)
    entries.read(Path(__file__).with_name("densities.ini"))
    name = ""
    for line in sys.stdin:
        print(line, end="")
        if line.startswith("### "):
            name = line.split()[1]
        elif line.startswith("It has "):  # only a law has this line
            if name not in entries:
                sys.exit(f"densities.ini has no entry for the law {name}")
            print(description(entries[name]), end="")


if __name__ == "__main__":
    main()
