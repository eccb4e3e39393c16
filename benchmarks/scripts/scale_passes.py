"""Fit a file as the command does, and print how many passes it made and what they moved.

Usage: scale_passes.py FILE MEMORY MODEL
"""

import json
import pickle
import sys
import time

import logitkit
from logitkit.data.disk import ScratchFile
from logitkit.data.partitioned import Part, PartitionedDataset

add_up, save = PartitionedDataset.add_up, ScratchFile.save
passes, block_bytes = [], {}


def size_of(value) -> int:
    arrays = []
    rest = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
    return len(rest) + sum(len(array.raw()) for array in arrays)


def counted_add_up(dataset, function):
    start = time.perf_counter()
    sums = add_up(dataset, function)
    passes.append(
        (dataset.row_count, time.perf_counter() - start, size_of(function) + size_of(sums))
    )
    return sums


def counted_save(file, item):
    if isinstance(item, Part):
        block_bytes[id(file)] = block_bytes.get(id(file), 0) + size_of(item)
    return save(file, item)


PartitionedDataset.add_up, ScratchFile.save = counted_add_up, counted_save
path, memory, output = sys.argv[1:]
model = logitkit.fit(path, "label", memory=memory)
model.save(output)
rows = model.summary["rows"]
# The others are over the sample that the first fit starts from.
whole = [each for each in passes if each[0] > rows / 8]
figures = {
    "rows": rows,
    "terms": model.summary["terms"],
    "converged": model.summary["converged"],
    "passes": len(whole),
    "pass_seconds": sum(seconds for _, seconds, _ in whole),
    "block_bytes": max(block_bytes.values()),
    "message_bytes": sum(size for *_, size in whole) / len(whole),
}
print(json.dumps(figures))
