"""The product as a user first meets it: from a wheel, on real models, through real Prefect."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from flipwatch.records import CORE_FAMILIES


@pytest.mark.real
def test_init_and_run_from_a_wheel(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    environment = {key: value for key, value in os.environ.items() if "PREFECT" not in key}
    environment["PYTHONPATH"] = str(tmp_path / "site")

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
        return done.stdout

    assert python("-c", "import flipwatch; print(flipwatch.__file__)").startswith(str(tmp_path))
    python("-m", "flipwatch", "init", "shop")
    path = tmp_path / "shop/configs/quickstart.yaml"
    config = yaml.safe_load(path.read_text())
    config["models"][0] |= {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 16}
    config["select"]["limit"] = 3
    path.write_text(yaml.safe_dump(config))
    before = set((tmp_path / "shop").rglob("*"))
    printed = python("-m", "flipwatch", "-C", "shop", "run")

    assert "finished" in printed
    written = set((tmp_path / "shop").rglob("*")) - before
    assert all(new.is_relative_to(tmp_path / "shop/data") for new in written)
    results = json.loads(
        python("-m", "flipwatch", "-C", "shop", "query", "from results", "--format", "json")
    )
    assert {row["family"] for row in results} == {"base", *CORE_FAMILIES}
    assert len({row["response"] for row in results}) > 3
    assert sum(row["decision"] is not None for row in results) > len(results) / 2
    manifest = json.loads(next(tmp_path.glob("shop/data/runs/*/manifest.json")).read_text())
    assert len(manifest["models"][config["models"][0]["name"]]["revision"]) == 40
