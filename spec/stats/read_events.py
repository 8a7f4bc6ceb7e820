"""read_events.py DIRECTORY: prints what TensorBoard's own reader finds there, as a Lua table."""

import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"[ [[{key}]] ] = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(lua, value)) + "}"
    return repr(value)


def histogram(event):
    found = event.histogram_value
    return [event.step, found.min, found.max, found.num, found.bucket_limit, found.bucket]


run = EventAccumulator(sys.argv[1], size_guidance={"histograms": 0, "scalars": 0}).Reload()
tags = run.Tags()
found = {tag: [[event.step, event.value] for event in run.Scalars(tag)] for tag in tags["scalars"]}
found |= {tag: [histogram(event) for event in run.Histograms(tag)] for tag in tags["histograms"]}
print("return", lua([found, run.file_version, run.FirstEventTimestamp()]))
