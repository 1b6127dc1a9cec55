"""A developer agent and a reviewer agent take turns in a git worktree until the review is clean.

`__init__.pyi` lists the public API. Each name is imported on first use, so that quick commands stay quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
