"""calibration.py TYCHO: compares l2 calibration with PyTorch's HistogramObserver on a real model.

Both see the same batches of each weight tensor and activation of all-MiniLM-L6-v2, and the squared
error of each one's parameters is measured on the data itself. The exit status is 1 if Tycho's total
is the greater in any group.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch.ao.quantization.observer import HistogramObserver
from torch.nn import functional

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, HEADS, BATCHES, TOKENS = 6, 12, 4, 96

CALIBRATE = """
local path, batches = ...
local tensors = ty.load(path)
for _, name in ipairs(ty.names(tensors)) do
  local observer = ty.HistogramObserver()
  for _, batch in ipairs(tensors[name]:array_split(tonumber(batches))) do
    observer:update(batch)
  end
  for _, scheme in ipairs({ "affine", "symmetric" }) do
    local scale, zero = observer:qparams({ method = "l2", symmetric = scheme == "symmetric" })
    print(name, scheme, ("%.17g"):format(scale), zero)
  end
end
"""

SCHEMES = {
    "affine": dict(dtype=torch.quint8, qscheme=torch.per_tensor_affine),
    "symmetric": dict(dtype=torch.qint8, qscheme=torch.per_tensor_symmetric),
}


def sentences():
    """Token ids for the model's own description."""
    vocabulary = Path(hf_hub_download(MODEL, "vocab.txt")).read_text().splitlines()
    ids = {word: number for number, word in enumerate(vocabulary)}
    text = Path(hf_hub_download(MODEL, "README.md")).read_text().lower()
    known = [ids[word] for word in re.findall(r"[a-z]+|[.,]", text) if word in ids]
    rows = [known[row * TOKENS :][:TOKENS] for row in range(BATCHES)]
    return torch.tensor([[ids["[CLS]"], *row, ids["[SEP]"]] for row in rows])


def activations(weights):
    """Runs the encoder, and keeps what each linear layer, GELU and normalisation gives."""
    kept = {}

    def keep(name, x):
        kept[f"activations/{name}"] = x
        return x

    def linear(name, x):
        return keep(name, x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])

    def norm(name, x):
        scale, shift = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return keep(name, functional.layer_norm(x, scale.shape, scale, shift, 1e-12))

    ids = sentences()
    x = weights["embeddings.word_embeddings.weight"][ids]
    x = x + weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
    x = norm("embeddings", x + weights["embeddings.token_type_embeddings.weight"][0])
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        heads = [
            linear(f"{layer}.attention.self.{part}", x).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        ]
        mixed = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        x = norm(f"{layer}.attention.output", x + linear(f"{layer}.attention.output.dense", mixed))
        inner = keep(f"{layer}.gelu", functional.gelu(linear(f"{layer}.intermediate.dense", x)))
        x = norm(f"{layer}.output", x + linear(f"{layer}.output.dense", inner))
    return kept


def real_tensors():
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    tensors = activations(weights)
    for name, x in weights.items():
        if x.is_floating_point():
            tensors[f"{'matrices' if x.size(0) > 2 and x.ndim > 1 else 'vectors'}/{name}"] = x
    return {name: x.flatten() for name, x in tensors.items()}


def squared_error(x, scheme, scale, zero_point):
    levels = torch.iinfo(SCHEMES[scheme]["dtype"])
    x = x.double()
    rounded = (x / scale).round().clamp(levels.min - zero_point, levels.max - zero_point)
    return (rounded * scale - x).square().sum().item()


def pytorch_error(x, scheme):
    observer = HistogramObserver(**SCHEMES[scheme])
    for batch in x.tensor_split(BATCHES):
        observer(batch)
    return squared_error(x, scheme, *(value.item() for value in observer.calculate_qparams()))


def main(tycho):
    tensors, groups = real_tensors(), {}
    with tempfile.TemporaryDirectory() as folder:
        save_file(tensors, path := f"{folder}/tensors.safetensors")
        lines = subprocess.check_output([tycho, "-e", CALIBRATE, path, str(BATCHES)], text=True)
    for name, scheme, scale, zero_point in map(str.split, lines.splitlines()):
        ours = squared_error(tensors[name], scheme, float(scale), int(zero_point))
        theirs = pytorch_error(tensors[name], scheme)
        groups.setdefault((name.split("/")[0], scheme), []).append((ours, theirs))

    print("Tycho's squared error over PyTorch's, at 8 bits")
    print(f"{'':22} tensors   total  median    best   worst  worse")
    for (group, scheme), pairs in sorted(groups.items()):
        ours, theirs = np.array(pairs).T
        ratios = np.divide(ours, theirs, out=np.ones_like(ours), where=ours != theirs)
        figures = ours.sum() / theirs.sum(), np.median(ratios), ratios.min(), ratios.max()
        row = "".join(f"{figure:8.3f}" for figure in figures)
        print(f"{group:12}{scheme:10}{len(pairs):8}{row}{(ratios > 1).sum():7}")
    return any(sum(a - b for a, b in pairs) > 0 for pairs in groups.values())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
