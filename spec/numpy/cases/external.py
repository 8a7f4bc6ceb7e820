"""spec/external_spec.lua tests these, and exchanges arrays with NumPy through DLPack."""

from harness import no_counterpart

no_counterpart("wrap", "pointer", "from_dlpack", "to_dlpack")
