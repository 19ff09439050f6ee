"""Parakeet's encoder, prediction network and joint network as ONNX graphs over the publisher's weights."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import TensorProto

from wordclock.runtime.checkpoints import Checkpoint
from wordclock.runtime.graphs import Array, Graph, ints, write_graph

MAX_STEPS = 400  # Encoder steps of 80 ms that one window may hold.
_NORM_EPSILON = 1e-5


def prepare(source: Path, target: Path, report: Callable[[float], None]) -> None:
    """Write the runnable model into `target`, calling `report` with the share that is done."""
    config = json.loads((source / "config.json").read_bytes())
    weights = Checkpoint(source, report)
    with write_graph(target / "encoder.onnx") as graph:
        encoder = config["encoder_config"]
        if (
            config["model_type"] != "parakeet_tdt"
            or encoder["attention_bias"]
            or encoder["convolution_bias"]
            or encoder["scale_input"]
        ):
            raise ValueError("it is not a Parakeet TDT model of the 0.6b design")
        _Encoder(graph, weights, encoder["hidden_size"], encoder["num_attention_heads"]).write(
            encoder["num_mel_bins"], encoder["num_hidden_layers"]
        )
    with write_graph(target / "predictor.onnx") as graph:
        _write_predictor(graph, weights, config["num_decoder_layers"], config["decoder_hidden_size"])
    _write_joints(target, *weights.layer("joint.head"))
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


def _write_joints(target: Path, weight: Array, bias: Array) -> None:
    """The joint network, and a narrow one that works out only the logits that it is asked for."""
    with write_graph(target / "joint.onnx") as graph:
        rows = graph.op("Relu", graph.input("summed", ["rows", weight.shape[1]]))
        graph.output("logits", graph.linear(rows, weight, bias))
    with write_graph(target / "narrow.onnx") as graph:
        rows = graph.op("Relu", graph.input("summed", ["rows", weight.shape[1]]))
        columns = graph.input("columns", ["columns"], TensorProto.INT64)
        chosen = graph.op("Cast", graph.op("Gather", weight.astype(np.float16), columns), to=TensorProto.FLOAT)
        graph.output("logits", graph.op("Gemm", rows, chosen, graph.op("Gather", bias, columns), transB=1))


def _write_predictor(graph: Graph, weights: Checkpoint, layers: int, width: int) -> None:
    """One step of the LSTM. `state` holds each layer's output and cell, in turn."""
    x = graph.op("Gather", weights["decoder.embedding.weight"], graph.input("token", [1], TensorProto.INT64))
    state = graph.split(graph.input("state", [2 * layers, width]), 2 * layers, axis=0)
    for n in range(layers):
        from_input, from_state = (
            graph.linear(value, weights[f"decoder.lstm.weight_{part}_l{n}"], weights[f"decoder.lstm.bias_{part}_l{n}"])
            for value, part in ((x, "ih"), (state[2 * n], "hh"))
        )
        admit, keep, update, emit = graph.split(graph.op("Add", from_input, from_state), 4, axis=1)
        kept = graph.op("Mul", graph.op("Sigmoid", keep), state[2 * n + 1])
        cell = graph.op("Add", kept, graph.op("Mul", graph.op("Sigmoid", admit), graph.op("Tanh", update)))
        x = graph.op("Mul", graph.op("Sigmoid", emit), graph.op("Tanh", cell))
        state[2 * n : 2 * n + 2] = x, cell
    graph.output("prediction", graph.linear(x, *weights.layer("decoder.decoder_projector")))
    graph.output("next_state", graph.op("Concat", *state, axis=0))


class _Encoder:
    """Maps features (frames, bands) to the joint network's input (steps, width). Values are (steps, channels)."""

    def __init__(self, graph: Graph, weights: Checkpoint, width: int, heads: int) -> None:
        self.graph, self.op, self.weights = graph, graph.op, weights
        self.width, self.heads = width, heads
        distances = np.arange(MAX_STEPS - 1, -MAX_STEPS, -1)
        angles = distances[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
        self.positions = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width).astype(np.float32)

    def write(self, bands: int, layers: int) -> None:
        op = self.op
        x = self._subsample(self.graph.input("features", ["frames", bands]))
        self.steps = op("Shape", x, end=1)
        for n in range(layers):
            layer = f"encoder.layers.{n}"
            x = op("Add", x, self._feed_forward(x, layer, 1))
            x = op("Add", x, self._attend(x, layer))
            x = op("Add", x, self._convolve(x, layer))
            x = op("Add", x, self._feed_forward(x, layer, 2))
            x = op("LayerNormalization", x, *self.weights.layer(f"{layer}.norm_out"))
        weight, bias = self.weights.layer("encoder_projector")
        self.graph.output("encoded", op("Gemm", x, weight, bias, transB=1))

    def _subsample(self, features: str) -> str:
        op, name = self.op, "encoder.subsampling"
        halving = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
        x = op(
            "Relu",
            op("Conv", op("Unsqueeze", features, ints(0, 1)), *self.weights.layer(f"{name}.layers.0"), **halving),
        )
        for n in (2, 5):
            weight, bias = self.weights.layer(f"{name}.layers.{n}")
            x = op("Conv", x, weight, bias, group=len(weight), **halving)
            x = op("Relu", op("Conv", x, *self.weights.layer(f"{name}.layers.{n + 1}")))
        x = op("Flatten", op("Transpose", x, perm=[0, 2, 1, 3]), axis=2)
        return op("Gemm", x, *self.weights.layer(f"{name}.linear"), transB=1)

    def _project(self, x: str, norm: str, weight: Array) -> str:
        return self.graph.normed_linear(x, self.weights.layer(norm), weight)

    def _feed_forward(self, x: str, layer: str, n: int) -> str:
        name = f"{layer}.feed_forward{n}"
        x = self._project(x, f"{layer}.norm_feed_forward{n}", self.weights[f"{name}.linear1.weight"])
        return self.graph.linear(self.op("QuickGelu", x, alpha=1.0), self.weights[f"{name}.linear2.weight"] / 2)

    def _attend(self, x: str, layer: str) -> str:
        op, weights, name = self.op, self.weights, f"{layer}.self_attn"
        size = self.width // self.heads
        scale = np.float32(size**-0.5)
        merged = np.concatenate(
            [
                weights[f"{name}.q_proj.weight"] * scale,
                weights[f"{name}.k_proj.weight"],
                weights[f"{name}.v_proj.weight"],
            ]
        )
        x = op("Reshape", self._project(x, f"{layer}.norm_self_att", merged), ints(0, -1, size))
        query, key, value = self.graph.split(op("Transpose", x, perm=[1, 0, 2]), 3, axis=0)
        by_content = op(
            "MatMul", op("Add", query, weights[f"{name}.bias_u"][:, None] * scale), op("Transpose", key, perm=[0, 2, 1])
        )

        # The keys of the relative positions do not depend on the audio, so they are worked out here, once.
        table = (
            (self.positions @ weights[f"{name}.relative_k_proj.weight"].T)
            .reshape(-1, self.heads, size)
            .transpose(1, 0, 2)
        )
        first, last = op("Sub", ints(MAX_STEPS), self.steps), op("Add", ints(MAX_STEPS), self.steps)
        near = op("Slice", np.pad(table, ((0, 0), (0, 1), (0, 0))), first, last, ints(1))
        by_distance = op(
            "MatMul",
            op("Add", query, weights[f"{name}.bias_v"][:, None] * scale),
            op("Transpose", near, perm=[0, 2, 1]),
        )
        # Reading rows of 2n scores as rows of 2n - 1, from score n - 1 on, moves each row one place along.
        flat = op("Slice", op("Reshape", by_distance, ints(0, -1)), op("Sub", self.steps, ints(1)), ints(-1), ints(1))
        skewed = op("Reshape", flat, op("Concat", ints(0), self.steps, ints(-1), axis=0))
        scores = op("Add", by_content, op("Slice", skewed, ints(0), self.steps, ints(2)))

        x = op("Transpose", op("MatMul", op("Softmax", scores), value), perm=[1, 0, 2])
        return self.graph.linear(op("Reshape", x, ints(0, -1)), weights[f"{name}.o_proj.weight"])

    def _convolve(self, x: str, layer: str) -> str:
        op, weights, name = self.op, self.weights, f"{layer}.conv"
        x = self._project(x, f"{layer}.norm_conv", weights[f"{name}.pointwise_conv1.weight"][..., 0])
        signal, gate = self.graph.split(x, 2, axis=1)
        x = op("Transpose", op("Mul", signal, op("Sigmoid", gate)))
        gain, shift = weights.layer(f"{name}.norm")
        gain = gain / np.sqrt(weights[f"{name}.norm.running_var"] + _NORM_EPSILON)
        kernel = (weights[f"{name}.depthwise_conv.weight"] * gain[:, None, None])[:, :, None]
        bias = shift - weights[f"{name}.norm.running_mean"] * gain
        # As a two-dimensional convolution it gets ONNX Runtime's depthwise kernel.
        reach = kernel.shape[-1] // 2
        x = op("Conv", op("Unsqueeze", x, ints(0, 2)), kernel, bias, group=self.width, pads=[0, reach, 0, reach])
        x = op("QuickGelu", op("Transpose", op("Squeeze", x, ints(0, 2))), alpha=1.0)
        return self.graph.linear(x, weights[f"{name}.pointwise_conv2.weight"][..., 0])
