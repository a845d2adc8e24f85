"""The reference: instructions, formats, targets and intrinsics, as frozen values that render as HTML, JSON or text."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
