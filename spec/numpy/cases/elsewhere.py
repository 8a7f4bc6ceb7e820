"""What NumPy has nothing like, or what other specs exchange with it."""

from harness import no_counterpart

# spec/files/ reads files that NumPy wrote, and spec/external_spec.lua uses DLPack.
no_counterpart("tycho.files", "tycho.external")
no_counterpart("tycho.graph", "tycho.plot", "tycho.repl", "tycho.runtime", "tycho.stats")
no_counterpart("eval", "factorize", "is_tensor", "tostring")
