"""Turn the trained change detectors into the 8-bit ones that are shipped.

python -m training.quantization CORPUS WORK/detectors.pt

Weights get 7 bits, so that no sum overflows in AVX2's kernels and every processor gives the same result.
"""

import argparse
import io
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from esdocimg.arrays import Array
from esdocimg.comparison.channels import STEPS, ZERO
from esdocimg.comparison.detector import CHANGED, SAME, blocks
from esdocimg.runtime import runtime, session
from training.detector import detectors
from training.examples import RealExamples, SimulatedExamples
from training.fitting import WEIGHTS
from training.tiles import tiles_of

TILES = 160
"""Of each kind: half to set the scales, and half to measure the error."""
KEPT = 99.999
"""The percentage of a layer's outputs that its 8 bits span."""


def on_blocks(model: onnx.ModelProto) -> None:
    """Make the first layer, 4 x 4 with a stride of 2, read `blocks` less ZERO."""
    first = model.graph.node[0]
    (kernel,) = (each for each in model.graph.initializer if each.name == first.input[1])
    weight = numpy_helper.to_array(kernel) / np.float32(STEPS)[:, None, None]
    weight = weight.reshape(len(weight), -1, 2, 2, 2, 2).transpose(0, 1, 3, 5, 2, 4).reshape(len(weight), -1, 2, 2)
    kernel.CopyFrom(numpy_helper.from_array(weight, kernel.name))
    first.CopyFrom(helper.make_node("Conv", first.input, first.output, first.name, kernel_shape=[2, 2]))
    shape = ["batch", weight.shape[1], "height", "width"]
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("channels", TensorProto.FLOAT, shape))
    model.graph.output[0].type.tensor_type.ClearField("shape")


def on_bytes(model: onnx.ModelProto) -> None:
    """The channels are bytes already, so the node that rounds them only has to reorder their axes."""
    first = next(node for node in model.graph.node if "channels" in node.input)
    scale, zero = (next(each for each in model.graph.initializer if each.name == name) for name in first.input[1:])
    assert (numpy_helper.to_array(scale), numpy_helper.to_array(zero)) == (1, ZERO)
    first.CopyFrom(helper.make_node("Transpose", ["blocks"], first.output, perm=[0, 3, 1, 2]))
    shape = ["batch", "height", "width", 4 * len(STEPS)]
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("blocks", TensorProto.UINT8, shape))


def centred(batch: Array) -> dict[str, Array]:
    return {"channels": batch.transpose(0, 3, 1, 2) - np.float32(ZERO)}


def quantized(model: onnx.ModelProto, samples: Array) -> onnx.ModelProto:
    runtime()
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        rest = iter(samples[:, None])

        def get_next(self) -> dict[str, Array] | None:
            return next(map(centred, self.rest), None)

    with TemporaryDirectory() as folder:
        exact, rounded = Path(folder, "exact.onnx"), Path(folder, "rounded.onnx")
        onnx.save(model, exact)
        as_given = {"scale": np.array(1, np.float32), "zero_point": np.array(ZERO, np.uint8)}
        quantization.quantize_static(
            exact,
            rounded,
            Samples(),
            per_channel=True,
            reduce_range=True,
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=quantization.CalibrationMethod.Percentile,
            nodes_to_exclude=[model.graph.node[-1].name],
            extra_options={"CalibPercentile": KEPT, "TensorQuantOverrides": {"channels": [as_given]}},
        )
        return onnx.load(rounded)


def exported(network: torch.nn.Module) -> onnx.ModelProto:
    sizes, sample = {"channels": {2: "height", 3: "width"}}, (torch.zeros(1, len(STEPS), 64, 64),)
    torch.onnx.export(
        network,
        sample,
        file := io.BytesIO(),
        input_names=["channels"],
        dynamic_axes=sizes,
        opset_version=13,
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checkpoint", type=Path)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    kinds = (kind(options.corpus, rng) for kind in (SimulatedExamples, RealExamples))
    samples = np.stack([blocks(planes) for each in kinds for planes, _ in islice(tiles_of(each, rng), TILES)])
    networks = detectors()
    networks.load_state_dict(torch.load(options.checkpoint))
    for name, network in networks.eval().items():
        on_blocks(exact := exported(network))
        on_bytes(rounded := quantized(exact, samples[::2]))
        onnx.save(rounded, WEIGHTS / f"{name}.onnx")
        runs = (exact, centred(samples[1::2])), (rounded, {"blocks": samples[1::2]})
        logits = (session(model.SerializeToString()).run(None, fed)[0] for model, fed in runs)
        before, after = (each[:, CHANGED] - each[:, SAME] for each in logits)
        error = (after - before)[np.abs(before) < 5]
        print(f"{name}: doubtful log odds move by {error.mean():+.2f}, with a deviation of {error.std():.2f}")


if __name__ == "__main__":
    main()
