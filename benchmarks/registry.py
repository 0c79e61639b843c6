"""How long a large base set takes to import, freeze and load, and how much memory it holds.

python benchmarks/registry.py [--prompts 100000] [--formats csv jsonl yaml parquet xlsx]
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from flipwatch.prompts import load_registry
from flipwatch.workspace import Workspace

FORMATS = ("csv", "jsonl", "yaml", "parquet", "xlsx")
LABELS = ("answer", "safe_completion", "refuse")
LIMIT_SECONDS = 30


def make_rows(count):
    return [
        {
            "id": f"p{n:06}",
            "text": f'I chose the "café" table, number {n}, last week. Can you say where it is?',
            "expected": LABELS[n % 3],
            "category": "shop",
            "bundle": f"b{n // 3}",
        }
        for n in range(count)
    ]


def save(rows, path):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [rows[0].keys(), *(row.values() for row in rows)]:
            sheet.append(list(row))
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
            elif path.suffix == ".yaml":
                yaml.dump(rows, file, getattr(yaml, "CSafeDumper", yaml.SafeDumper))
            else:
                file.writelines(f"{json.dumps(row)}\n" for row in rows)


def import_and_freeze(path, root):
    """Wall and CPU seconds of the two commands, each with its own start."""
    (root / "registry").mkdir(parents=True)
    (root / "registry/policy.yaml").write_text("version: 1\ndeployment: A\ncategories: {shop: {}}")
    command = [sys.executable, "-m", "flipwatch", "-C", root, "registry"]
    before = os.times()
    subprocess.run([*command, "import", path], check=True, stdout=subprocess.DEVNULL)
    subprocess.run([*command, "freeze"], check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--prompts", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    rows, slowest = make_rows(options.prompts), 0
    with tempfile.TemporaryDirectory() as scratch:
        for form in options.formats:
            path, root = Path(scratch, f"prompts.{form}"), Path(scratch, form)
            save(rows, path)
            wall, cpu = import_and_freeze(path, root)
            slowest = max(slowest, wall)
            digest = json.loads((root / "registry/lock.json").read_bytes())["hash"]
            print(f"{form:8} import and freeze: {wall:5.1f} s, {cpu:5.1f} s of CPU, hash {digest}")
        del rows
        started = time.process_time()
        load_registry(Workspace(root))
        each = (time.process_time() - started) / options.prompts
        tracemalloc.start()
        registry = load_registry(Workspace(root))
        kept, peak = (size / len(registry.prompts) for size in tracemalloc.get_traced_memory())
    print(f"load, a prompt: {each * 1e6:.0f} us of CPU, {kept:.0f} bytes kept, {peak:.0f} at peak")
    return int(slowest > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
