"""What the tests run in other processes."""

import resource

from tests.store.studies import plain

from glyphfold import store
from glyphfold.errors import StudyError


def add_layouts(path, names, rows, gate=None):
    if gate:
        gate.wait()
    for name in names:
        store.save(plain(name, rows=rows), path)


def save_within(path, room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        store.save(plain("isomap"), path)
    except StudyError as error:
        return str(error)
    return "saved"
