"""Turning a trained network into the ONNX file that the runtime loads."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch

from wordclock.files import atomic


def export_onnx(module: torch.nn.Module, inputs: Mapping[str, tuple[torch.Tensor, dict[int, str]]], path: Path) -> None:
    """Write `module`. Each of its `inputs` has a name, an example, and names for the axes whose length may vary."""
    examples, axes = zip(*inputs.values(), strict=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the vision operators that it lacks.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(), examples, input_names=list(inputs), dynamic_shapes=axes, verbose=False
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the trainer's paths.
    with atomic(path) as scratch:
        program.save(scratch, external_data=False)
