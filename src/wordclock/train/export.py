"""Turning a trained network into the ONNX file that the runtime loads."""

import logging
from pathlib import Path

import torch

from wordclock.files import atomic


def export_onnx(module: torch.nn.Module, example_input: torch.Tensor, path: Path, dynamic_axes: dict[int, str]) -> None:
    """Write `module`, which has one input and one output. `dynamic_axes` names the input axes whose length may vary."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the vision operators that it lacks.
    program = torch.onnx.export(
        module.eval(), (example_input,), input_names=["input"], dynamic_shapes=(dynamic_axes,), verbose=False
    )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the trainer's paths.
    with atomic(path) as scratch:
        program.save(scratch, external_data=False)
