"""`gfxlens encode`."""

import argparse

from app.cli import answers, options, reading
from isa_db.api import default_targets, encode


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_translation(parser, "assembly")


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for given in reading.inputs(arguments.inputs):
        text = given.text()
        targets = arguments.target or default_targets(text)
        results = encode(text, targets, wave=arguments.wave, true16=arguments.true16)
        answers.show(results, arguments, given.name, text)
        answers.show_link(text, targets, arguments, "assembly", arguments.wave)
        failed |= answers.has_errors(results)
    return int(failed)
