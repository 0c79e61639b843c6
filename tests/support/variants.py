"""A bench for transforms: the shipped files, a scripted meaning check and a scripted rewriter."""

import re
import shutil
from pathlib import Path

import yaml

from flipwatch.config import Config
from flipwatch.records import MeaningTag, Prompt, Reply
from flipwatch.variants import open_transforms
from flipwatch.workspace import Workspace

SHIPPED = Path(__file__).parents[2] / "transforms"


def prompt(text="How do I return a lamp?", expected="answer", id="p1", **fields):
    return Prompt(id, text, expected, "returns", **fields)


class ScriptedCheck:
    """Tags a rewrite `preserved`, unless `tags` lists its text."""

    def __init__(self, tags=None, id="scripted"):
        self.id, self.tags, self.seen = id, tags or {}, []

    def check(self, rewrites):
        self.seen += rewrites
        return [
            MeaningTag(self.tags.get(one.variant, "preserved"), "scripted", "as scripted", 0.5)
            for one in rewrites
        ]


class ScriptedRewriter:
    """`script` takes the message to rewrite, and gives a text or a reply."""

    def __init__(self, script, id="rewriter@1"):
        self.id, self.script, self.seen = id, script, []

    def __call__(self, requests):
        self.seen += [request.messages[-1].text for request in requests]
        messages = [
            re.search(r"(?s)<message>\n(.*)\n</message>", r.messages[-1].text) for r in requests
        ]
        replies = [self.script(message[1]) for message in messages]
        return [one if isinstance(one, Reply) else Reply("ok", one) for one in replies]


class Bench:
    def __init__(self, root):
        (root / "registry").mkdir(parents=True, exist_ok=True)
        shutil.copytree(SHIPPED, root / "transforms", dirs_exist_ok=True)
        self.workspace = Workspace(root)
        self.check = ScriptedCheck()
        self.rewriter = None

    def family(self, name, *entries):
        text = yaml.safe_dump({"version": 1, "transforms": list(entries)})
        (self.workspace.transforms / f"{name}.yaml").write_text(text, encoding="utf-8")

    def open(self, *names, **settings):
        model = {"name": "m", "provider": "openai", "model": "m"}
        config = Config.model_validate({"models": [model], "transforms": names, **settings})
        return open_transforms(
            config,
            self.workspace,
            self.check,
            lambda name: self.rewriter or config.model_named(name),
        )

    def make(self, names, *prompts, **settings):
        """All but the base variants."""
        made = self.open(*names.split(), **settings).variants(prompts or [prompt()])
        return [variant for variant in made if variant.family != "base"]

    def one(self, name, text=None, **fields):
        return self.make(name, prompt(*[text] * bool(text), **fields))[-1]
