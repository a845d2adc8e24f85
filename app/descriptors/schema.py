"""The shapes of the JSON twins, for OpenAPI."""

from app.api.schema import Diagnostic, Field, Schema


class DescriptorOnTarget(Schema):
    target: str
    kind: str
    """That which was asked for or, where the target calls the register otherwise, its name there."""
    word: int
    """The dword of the descriptor that `words` start at. The bits of `fields` count from there."""
    words: list[str]
    """In hex, after the fields were set. Empty if the data could not be read, or no source describes the target."""
    bytes: str
    fields: list[Field]
    descriptions: dict[str, str]
    """What each field is for. Model-written."""
    diagnostics: list[Diagnostic]
    """A fix's text is all the words, with that one fault mended."""


class DescriptorAnswer(Schema):
    results: list[DescriptorOnTarget]


class ListedDescriptor(Schema):
    kind: str
    title: str
    size: int
    """In bytes."""
    targets: list[str]


class DescriptorList(Schema):
    descriptors: list[ListedDescriptor]
