"""The file of verdicts: JSON Lines, written as they come, from which a batch resumes."""

import json
from collections.abc import Mapping
from pathlib import Path

from ._task import write
from ._verdict import Verdict


class Journal:
    def __init__(self, path: Path, task: str, digests: Mapping[str, str]) -> None:
        """Keeps the verdicts that still hold for these candidates, and all those of others."""
        self._path = path
        self.kept: dict[str, Verdict] = {}
        if not path.is_file():
            path.open("a").close()
            return
        lines = []
        for line, verdict in _read(path):
            # Files that cannot be read now have no digest, which shows nothing to have changed.
            digest = digests.get(verdict.candidate)
            if verdict.digest == digest != "" and _is_final(verdict):
                self.kept[verdict.candidate] = verdict
            elif verdict.task == task and (digest or digest == verdict.digest):
                continue
            lines.append(line + "\n")
        write(path, "".join(lines).encode())

    def add(self, verdict: Verdict) -> None:
        with self._path.open("a") as file:
            file.write(json.dumps(verdict.to_dict()) + "\n")


def _is_final(verdict: Verdict) -> bool:
    """A task may have been invalid for want of a package or a device."""
    return verdict.status != "invalid-task"


def _read(path: Path) -> list[tuple[str, Verdict]]:
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    found = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                found.append((line, Verdict.from_dict(json.loads(line))))
        except (ValueError, TypeError, AttributeError, RecursionError):
            was_cut_short = number == len(lines) and '{"candidate": '.startswith(line[:14])
            if not was_cut_short:
                raise ValueError(f"{path} is left as it is: line {number} is no verdict") from None
    return found
