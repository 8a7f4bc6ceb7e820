"""NumPy has no derivatives; spec/graph/ compares them with PyTorch's and with finite differences."""

from harness import no_counterpart

no_counterpart("grad", "value_and_grad", "vjp", "jvp", "jacobian", "hessian", "stop_gradient")
no_counterpart("custom_op", "compile", "trace", "tag", "gradcheck", "chain", "SGD", "Adam")
