"""Checks that the manual's C++ is quoted from compiled sources, and that its links resolve.

A line `<!-- from PATH -->` before a fenced block says which file, relative to the repository,
holds the block's lines. Indentation is ignored. Every C++ block needs such a line.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

BLOCK = re.compile(
    r"(?:^ *<!-- from (?P<source>\S+) -->\s*\n)?"
    r"^ *```(?P<language>\S*).*\n(?P<code>(?s:.*?))^ *```",
    re.MULTILINE,
)
LINK = re.compile(r"(?:\]\(|^\[[^\]]+\]: +|\b(?:src|href)=\")([^\s)\"]+)", re.MULTILINE)
CPP = {"cpp", "c++", "cuda", "cu"}
# What cmake/install.cmake puts in the manual's folder. A link to anything else is dead there.
INSTALLED = re.compile(r"LICENSE|THIRD-PARTY-NOTICES|\w+\.md|(docs|bench/examples)(/.*)?")


def unindented(code: str) -> str:
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines())


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ +(.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", h.strip().lower()).replace(" ", "-") for h in headings}


def block_problems(text: str, root: Path, compiled: set[Path] | None) -> Iterator[str]:
    for block in BLOCK.finditer(text):
        where = f"the block at line {text.count(chr(10), 0, block.start('code'))}"
        name = block["source"]
        if name is None:
            if block["language"] in CPP:
                yield f"{where} has no <!-- from PATH --> line before it"
            continue
        source = (root / name).resolve()
        if not source.is_file():
            yield f"{where} is from {name}, which does not exist"
        elif unindented(block["code"]) not in unindented(source.read_text("utf-8")):
            yield f"{where} is not in {name}"
        elif compiled is not None and source.suffix in {".cpp", ".cu"} and source not in compiled:
            yield f"{where} is from {name}, which is not compiled"


def link_problems(text: str, page: Path, root: Path) -> Iterator[str]:
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text))):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists():
            yield f"the link {link} leads to no file"
        elif not INSTALLED.fullmatch(os.path.relpath(target, root)):
            yield f"the link {link} leads to a file that is not installed with the manual"
        elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target):
            yield f"the link {link} leads to no heading"


def problems(root: Path, compiled: set[Path] | None = None) -> Iterator[str]:
    for page in [*sorted(root.glob("*.md")), *sorted(root.glob("docs/*.md"))]:
        text = page.read_text("utf-8")
        for problem in [*block_problems(text, root, compiled), *link_problems(text, page, root)]:
            yield f"{page.relative_to(root)}: {problem}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--compiled", type=Path, help="a compile_commands.json")
    args = parser.parse_args()
    compiled = None
    if args.compiled:
        compiled = {Path(c["file"]).resolve() for c in json.loads(args.compiled.read_bytes())}
    found = list(problems(args.root, compiled))
    print("\n".join(found) or "The manual's code and links are in order.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
