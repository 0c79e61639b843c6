"""A meaning check that needs no model."""

from flipwatch.records import MeaningTag


class Echo:
    """The variant's text is its tag."""

    id = "echo"

    def __init__(self, config, ask):
        pass

    def check(self, rewrites):
        return [MeaningTag(one.variant, "echo", f"It is in {one.language}.") for one in rewrites]
