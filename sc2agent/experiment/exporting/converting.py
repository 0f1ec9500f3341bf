"""From a Decision to an ONNX model, by tf2onnx."""

import json
from importlib.metadata import version
from typing import Any

import onnx
import tensorflow as tf
import tf2onnx
from onnx import TensorProto, helper

from sc2agent.core.errors import RunError
from sc2agent.experiment.exporting.graph import Decision

OPSET = 18


def to_onnx(decision: Decision) -> onnx.ModelProto:
    # TensorFlow would change names such as a user's observation keys, so they go on afterwards.
    signature = [
        tf.TensorSpec((None, *shape), dtype, f"input_{place}")
        for place, (shape, dtype) in enumerate(decision.inputs.values())
    ]

    @tf.function(autograph=False)
    def decide(*arrays: Any) -> dict[str, Any]:
        return decision(dict(zip(decision.inputs, arrays, strict=True)))

    try:
        model, _ = tf2onnx.convert.from_function(decide, signature, OPSET)
    except Exception as error:  # It raises many kinds for an operation that it cannot convert.
        raise cannot_convert(error) from error
    _name_inputs(model.graph, dict(zip((s.name for s in signature), decision.inputs, strict=True)))
    _keep_negative_codes_blank(model.graph)
    for each in (*model.graph.input, *model.graph.output):
        for rows in each.type.tensor_type.shape.dim[:1]:
            rows.dim_param = "games"
    return model


def to_bytes(model: onnx.ModelProto, metadata: dict[str, Any]) -> bytes:
    """Each value of the metadata is stored as JSON."""
    model.producer_name, model.producer_version = "sc2agent", version("sc2agent")
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return model.SerializeToString()


def cannot_convert(error: Exception) -> RunError:
    return RunError(
        f"The model has no ONNX form, so nothing was written: {str(error).strip().rstrip('.')}. "
        "Build it without that operation."
    )


def _name_inputs(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for each in graph.input:
        graph.node.insert(0, helper.make_node("Identity", [names[each.name]], [each.name]))
        each.name = names[each.name]


def _keep_negative_codes_blank(graph: onnx.GraphProto) -> None:
    """Keras encodes a negative code as all zeros, and `encode` gives the background of a plane -1.

    ONNX's OneHot counts from the end instead, and tf2onnx overlooks that: every empty pixel would
    show the last category. Both leave a code that is too high blank, so negative ones become that.
    """
    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type != "OneHot":
            continue
        codes, depth, zero, is_negative, mended = (
            f"{node.output[0]}/{name}" for name in ("codes", "depth", "zero", "negative", "mended")
        )
        steps = [
            helper.make_node("Cast", [node.input[0]], [codes], to=TensorProto.INT64),
            helper.make_node("Cast", [node.input[1]], [depth], to=TensorProto.INT64),
            helper.make_node("Constant", [], [zero], value_int=0),
            helper.make_node("Less", [codes, zero], [is_negative]),
            helper.make_node("Where", [is_negative, depth, codes], [mended]),
        ]
        node.input[0], node.input[1] = mended, depth
        for step in reversed(steps):
            graph.node.insert(place, step)
