"""`gfxlens encode`."""

import argparse

from app.cli import answers, options, reading
from app.cli.terminal import waiting
from isa_db import encode


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_translation(parser, "assembly")
    options.add_program(parser)


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for given in reading.inputs(arguments.inputs):
        text = given.text("use `gfxlens decode` if it is machine code")
        with waiting(f"encoding {given.name}"):
            results = encode(
                text,
                arguments.target,
                wave=arguments.wave,
                true16=arguments.true16,
                **options.for_program(arguments, given.name),
            )
        answers.show(results, arguments, given.name, text)
        answers.show_link(
            options.with_symbols(text, arguments),
            arguments.target or [it.target for it in results],
            arguments,
            "assembly",
            arguments.wave,
        )
        if answers.has_errors(results):
            failed = True
            reading.suggest_command(given.name, text, "encode")
    return int(failed)
