import subprocess

import pytest

from tests.programs import require_program


@pytest.fixture
def run(tmp_path):
    """Runs a program in the test's folder, and gives all that it prints."""

    def run(command, *arguments, check=True, **options):
        program, *flags = command.split()
        return subprocess.run(
            [require_program(program), *flags, *arguments],
            cwd=tmp_path,
            check=check,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        ).stdout

    return run
