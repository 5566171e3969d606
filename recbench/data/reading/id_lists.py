"""A file whose first column lists items, such as those in stock."""

import numpy as np

from recbench.core.arrays import Texts
from recbench.data.reading.columns import names_ids
from recbench.data.reading.formats import EmptyFileError, open_table
from recbench.data.reading.sources import Source
from recbench.data.spec import DatasetSpec


def read_item_ids(source: Source, spec: DatasetSpec) -> Texts:
    """A header with an unusual name stays among them, as an id that no model knows."""

    def is_header(row: list[str]) -> bool:
        return names_ids("".join(row[:1]))

    try:
        with open_table(source, spec.encoding, spec.separator, is_header) as table:
            headers = (n for n, row in enumerate(table.head[:5]) if is_header(row))
            table.start = 1 if table.has_names else next(headers, -1) + 1
            ids = table.coded("c0").texts()
    except EmptyFileError:
        return np.array([], dtype=object)
    listed: Texts = ids[ids != ""]
    return listed
