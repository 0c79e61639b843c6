"""Does a model's policy decision survive a rewrite of the prompt?"""

__version__ = "0.1.0"
