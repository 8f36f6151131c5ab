"""Checks real output against the JSON Schema. Arguments: benchctl, and the suite if built."""

import json
import subprocess
import sys
from pathlib import Path

try:
    import jsonschema
except ImportError:
    print("skipped: this test needs the Python package jsonschema")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]


def output_of(*command):
    """The status is 1 for a lone shard, or without a GPU; the file is written all the same."""
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def closed(node):
    """The schema, refusing keys that it does not list and requiring all that it does."""
    if not isinstance(node, dict):
        return node
    node = {key: closed(value) for key, value in node.items()}
    if "type" in node and "properties" in node:
        node.update(additionalProperties=False, required=list(node["properties"]))
    return node


def main(benchctl, suite=None):
    schema = json.loads((ROOT / "docs/result.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    released = sorted((ROOT / "test/results/data").glob("*.json"))
    assert released, "there are no result files to check"
    for file in released:
        jsonschema.validate(json.loads(file.read_bytes()), schema)

        written = output_of(benchctl, "merge", file, "-o", "-")
        jsonschema.validate(written, closed(schema))
        written["results"][0]["status"] = "failed"
        assert not jsonschema.Draft202012Validator(schema).is_valid(written), "only ok has times"

    if suite:
        measured = output_of(suite, "--timeout", "0.02", "--json", "-")
        assert any(result["status"] == "ok" for result in measured["results"])
        jsonschema.validate(measured, closed(schema))


if __name__ == "__main__":
    main(*sys.argv[1:])
