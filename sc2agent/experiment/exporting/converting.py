"""From a Decision to an ONNX model, by tf2onnx."""

import json
from importlib.metadata import version
from typing import Any

import onnx
import tensorflow as tf
import tf2onnx
from onnx import helper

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
