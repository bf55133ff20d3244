"""Text formats that hold one matrix: Matrix Market, libsvm, word2vec, GloVe, and JSON arrays."""

from __future__ import annotations

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, counts_as_floats
from glyphfold.inputs.formats.file import START_BYTES, File, filled_lines
from glyphfold.inputs.limits import MOST_MATRIX_COLUMNS, check_shape, check_width
from glyphfold.inputs.matrices.vectors import vector_matrix
from glyphfold.inputs.table import Table, of_columns, of_matrix
from glyphfold.runtime.memory import require_memory

_NUMBER = rb"[-+]?+[\d.]++(?:[eE][-+]?\d++)?+"
_LABEL = rb"%b(?:,%b)*+(?: qid:\d+)?" % (_NUMBER, _NUMBER)
# Rows with no entries may come first. One entry such as 12:30 is rather a time.
LIBSVM = rb"(#.*\n|%b *\r?\n){0,99}%b(?! \d\d?:\d\d\r?\n)([ \t]++\d++:%b)++[ \t]*+(#.*)?\r?(\n|$)" % (
    _LABEL,
    _LABEL,
    _NUMBER,
)
LIBSVM_COLUMN = "index "
"""With the file's own index after it, this names a column."""
WORD_VECTORS = rb"(\d+ \d+ ?\r?\n)?[^ \t\n]+( %b){2}" % _NUMBER
JSON_VECTORS = rb"\[ *%b *,[^\[\]\n]*\] *\r?\n\[" % _NUMBER
_FEWEST_DIMENSIONS = 5
"""Of GloVe's format, which has no header to tell it from a small table."""


def read_matrix_market(file: File) -> Table:
    """The matrix as it stands in the file."""
    from scipy.io import mmread
    from scipy.sparse import csr_array

    if not (declared := re.search(rb"(?m)^[ \t]*(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?", file.text)):
        raise InputError(f"{file.name} does not give the size of its matrix. Copy or save it again.")
    rows, width = int(declared[1]), int(declared[2])
    check_shape(file.name, (rows, width))
    check_width(file.name, min(rows, width), MOST_MATRIX_COLUMNS)
    size = 40 * int(declared[3]) + 8 * max(rows, width) if declared[3] else 8 * rows * width
    require_memory(size, f"Reading {file.name}", "Save it as .h5ad, which is read in blocks.")
    # Never an open file: on a damaged one, SciPy seeks before its start, and the failure ends the process.
    matrix = mmread(io.BytesIO(file.text), spmatrix=False)
    if matrix.dtype.kind == "c":
        raise InputError(f"{file.name} holds complex numbers. Save their real parts or their moduli.")
    if isinstance(matrix, np.ndarray):
        return Table(file.name, matrix=matrix)
    matrix.data = counts_as_floats(matrix.data)
    return Table(file.name, matrix=csr_array(matrix))


def read_libsvm(file: File) -> Table:
    """Sparse rows, with the number that starts each as the label."""
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    several = b"," in file.text and bool(re.search(rb"(?m)^[-+.\d]+,", file.text))
    try:
        matrix, target = load_svmlight_file(io.BytesIO(file.text), multilabel=several, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{file.name} cannot be read as libsvm: {str(error).rstrip('.')}. Each line is a label and then "
            f"index:value pairs, with rising indices of at most {MOST_MATRIX_COLUMNS:,}."
        ) from None
    if several:  # each set of labels is a class
        target = [",".join(f"{label:g}" for label in labels) for labels in target]
    first = int(matrix.indices.min(initial=1) > 0)  # libsvm counts from 1, and scikit-learn from 0
    check_width(file.name, matrix.shape[1] - first, MOST_MATRIX_COLUMNS)
    names = [f"{LIBSVM_COLUMN}{index}" for index in range(first, matrix.shape[1])]
    cells, matrix = {"label": pa.array(target)}, csr_array(matrix)[:, first:]
    return Table(file.name, cells, matrix, names, label="label", omits_zeros=True)


def read_word_vectors(file: File) -> Table | None:
    """A word and its numbers on each line, in word2vec's format under a line that gives the size."""
    top = [line.split() for line in file.text[:START_BYTES].split(b"\n", 50)[:-1] if line.strip()]
    sized = len(top) > 1 and len(top[0]) == 2 and all(map(bytes.isdigit, top[0]))
    if sized:
        count, width = map(int, top[0])
        if len(top[1]) != width + 1:
            return None
    else:  # words are all different, and not numbers; a count or a measurement would not be negative
        width = len(top[0]) - 1 if top else 0
        words = {row[0] for row in top if row and not re.fullmatch(_NUMBER, row[0])}
        signed = any(cell.startswith(b"-") for row in top for cell in row[1:])
        likely = (signed and width >= _FEWEST_DIMENSIONS) or b'\n" ' in file.text[:START_BYTES]
        numeric = bool(top) and all(re.fullmatch(_NUMBER, cell) for cell in top[0][1:])
        if not (likely and numeric and len(words) > 0.6 * len(top) and b"," not in top[0][0][1:]):
            return None
    starts, ends, numbers = (part[int(sized) :] for part in filled_lines(file.text))
    lines = _slices(file.text, starts, ends)
    if sized and len(lines) != count:
        raise InputError(
            f"{file.name} declares {count:,} words and holds {len(lines):,}. Copy it again, or correct its "
            "first line."
        )
    # A word may hold spaces, as ". . ." does in GloVe's largest file, but then none of its parts is a number.
    pattern = r"^(?P<word>[^ ]*(?: [-+.]*(?:[^-+.\d ][^ ]*)?)*?) [-+.]*\d"
    words = pc.extract_regex(lines, pattern).flatten()[0].fill_null("")
    del lines
    starts = starts + pc.binary_length(words).to_numpy()
    table = Table(file.name, {"vector": _slices(file.text, starts, ends)}, lines=numbers)
    matrix, _ = vector_matrix(table, "vector", width, np.float32)
    return of_matrix(file.name, matrix, row_names=words, lines=numbers, metric="cosine", notes=file.notes)


def read_json_vectors(file: File) -> Table:
    """A table whose one column is the vectors."""
    starts, ends, numbers = filled_lines(file.text)
    return of_columns(file.name, ["vector"], [_slices(file.text, starts, ends)], lines=numbers)


def _slices(text: bytes, starts: Array, ends: Array) -> Cells:
    """Parts of a text as a column. Arrow is given what lies between them too, as strings that are dropped."""
    offsets = np.column_stack([starts, ends]).ravel()
    every = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    return every.take(np.arange(0, len(every), 2))
