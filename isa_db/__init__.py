"""AMD GPU instruction encodings: `encode` assembly or `decode` machine code, for any processors at once.

The names in `__init__.pyi` are the library's public face (docs/library.md). Each is imported when it is first used, so
that a command pays only for what it calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
