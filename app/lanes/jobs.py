"""A matrix's file, as a job that can run in another process."""

from dataclasses import dataclass

import isa_db
from app.lanes.export import Colouring, matrix_file
from app.web.jobs import Reply, Visit


@dataclass(slots=True)
class MatrixDownload:
    code: bytes
    target: str
    wave: int | None
    matrix: str
    #: With one, the file is a picture.
    colouring: Colouring | None = None

    size = 0

    def read(self, _: Visit) -> "MatrixDownload":
        """FastAPI has read the parameters."""
        return self

    def run(self, budget: isa_db.Budget) -> Reply:
        file = matrix_file(isa_db.decode(self.code, [self.target], wave=self.wave, budget=budget), self.matrix)
        text, suffix, media_type = (
            (file.svg(self.colouring), "svg", "image/svg+xml") if self.colouring else (file.csv(), "csv", "text/csv")
        )
        headers = {"Content-Disposition": f'attachment; filename="{file.stem}.{suffix}"'}
        return Reply([text.encode()], media_type, headers=headers)
