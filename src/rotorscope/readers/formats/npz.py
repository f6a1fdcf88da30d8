"""NumPy's .npz archives."""

from pathlib import Path

import numpy as np

from rotorscope.readers.columns import Contents
from rotorscope.readers.limits import require_small_archive
from rotorscope.readers.variables import Variables


def read(path: Path) -> Contents:
    require_small_archive(path)
    variables = Variables()
    with np.load(path, allow_pickle=False) as archive:
        for name in archive.files:
            try:
                array = archive[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                variables.passed_over.add("pickled objects, which are never loaded")
            else:
                variables.add((name,), array)
    return variables.contents()
