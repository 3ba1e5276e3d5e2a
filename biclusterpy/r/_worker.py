"""The process that embeds R. It runs as a script, and imports nothing from biclusterpy.

Requests are pickled to its standard input and replies to its standard output. What R prints goes to standard error.
"""

import os
import pickle
import queue
import threading
from pathlib import Path
from typing import IO, Any

import numpy as np


def serve() -> None:
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    from rpy2 import rinterface
    from rpy2.rinterface_lib import embedded

    embedded.set_initoptions(("biclusterpy", "--quiet", "--no-save", "--no-restore"))
    rinterface.initr(interactive=False)
    bridges = rinterface.baseenv["new.env"]()
    rinterface.baseenv["sys.source"](str(Path(__file__).with_name("bridges.R")), bridges)
    reply = None  # the first one says that R is up
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        reply = _to_python(bridges["answer"](_to_r(requests.get())))


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[Any]) -> None:
    """Input ends when the parent does, however it dies; R must not compute on without it."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _to_r(value: Any) -> Any:
    """A dict becomes a list and a list a vector. A samples × genes array becomes a genes × samples matrix."""
    from rpy2 import rinterface

    if value is None:
        return rinterface.NULL
    if isinstance(value, dict):
        converted = rinterface.ListSexpVector([_to_r(item) for item in value.values()])
        converted.names = rinterface.StrSexpVector(list(value))
        return converted
    if isinstance(value, np.ndarray):
        matrix = rinterface.baseenv["matrix"](0.0, *value.shape[::-1])
        np.asarray(matrix.memoryview()).T[...] = value
        return matrix
    items = value if isinstance(value, list) else [value]
    if isinstance(items[0], str):
        return rinterface.StrSexpVector(items)
    return (rinterface.BoolSexpVector if isinstance(items[0], bool) else rinterface.FloatSexpVector)(items)


def _to_python(value: Any) -> Any:
    """Named lists, text and doubles; bridges.R sends no logical values, since rpy2 reads their NA as true."""
    from rpy2 import rinterface

    if isinstance(value, rinterface.ListSexpVector):
        return {name: _to_python(item) for name, item in zip(value.names, value, strict=True)}
    if isinstance(value, rinterface.StrSexpVector):
        return list(value)
    if len(value):
        return np.array(value.memoryview())
    return np.empty(tuple(value.do_slot("dim")) if "dim" in value.list_attrs() else 0)


if __name__ == "__main__":
    serve()
