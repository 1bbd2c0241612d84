"""The search for a model's quantisation: first the calibration method, then the layers that need 16 bits."""

import bisect
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import onnx
from tqdm import tqdm

from snugc._calibration import Ranges, clipped_ranges, extremes
from snugc._errors import DoesNotFit, Unsupported
from snugc._float_model import Tensors, results, snr_db
from snugc._layers import Graph, activations_of, layers_of
from snugc._qdq import quantized, rounded_names, with_one_rounding

WIDE_HEADROOM = 2  # int16 can spare a bit for values that no sample had
SOFTMAX_RANGE = (0.0, 255 / 256)  # of the int8 kernel
MOST_RANKING_SAMPLES = 32


@dataclass(frozen=True)
class Trial:
    model: onnx.ModelProto
    method: str
    wide_layers: Collection[str]
    snr_db: float  # of the worst output


class Search:
    def __init__(
        self, model: onnx.ModelProto, samples: Sequence[Tensors], held_back: Sequence[Tensors]
    ) -> None:
        self.model, self.held_back = model, list(held_back)
        self.layers = layers_of(model)
        if not self.layers:
            raise Unsupported("the model has no float32 convolution or dense layer to quantise")
        self.activations = activations_of(model, self.layers)
        floats = Graph(model.graph).shapes
        # A model that ends in a class's number is judged on the scores before it.
        self.judged = [port.name for port in model.graph.output if port.name in floats] or self.layers[
            -1
        ].outputs
        whole = extremes(model, [name for group in self.activations for name in group], samples)
        methods = {"min-max": whole, **clipped_ranges(model, whole, samples)}
        softmaxes = {layer.outputs[0]: SOFTMAX_RANGE for layer in self.layers if layer.type == "Softmax"}
        self.methods = {method: self.shared(ranges | softmaxes) for method, ranges in methods.items()}
        self.wide = self.shared(
            {name: (WIDE_HEADROOM * a, WIDE_HEADROOM * b) for name, (a, b) in whole.items()}
        )
        self.wanted = list(results(model, self.judged, self.held_back))

    def shared(self, ranges: Ranges) -> Ranges:
        """Each group of tensors gets the range that holds them all."""
        return {
            name: (min(ranges[member][0] for member in group), max(ranges[member][1] for member in group))
            for group in self.activations
            for name in group
        }

    def output_snr_db(self, model: onnx.ModelProto, count: int | None = None) -> float:
        got = results(model, rounded_names(model, self.judged), self.held_back[:count])
        return min(snr_db(self.wanted[:count], got).values())

    def tensor_snr_db(self, trial: Trial) -> dict[str, float]:
        """Of what each layer makes, and of the outputs."""
        names = list(dict.fromkeys([*(layer.outputs[0] for layer in self.layers), *self.judged]))
        got = results(trial.model, rounded_names(trial.model, names), self.held_back)
        return snr_db(results(self.model, names, self.held_back), got)

    def trial(self, method: str, wide_layers: Collection[str] = ()) -> Trial:
        model = quantized(self.model, self.layers, self.methods[method], self.wide, wide_layers)
        return Trial(model, method, wide_layers, self.output_snr_db(model))

    def layers_around(self, activations: Sequence[list[str]]) -> set[str]:
        """A tensor keeps 16 bits only if the layer that makes it and those that read it all have them."""
        names = {name for group in activations for name in group}
        return {layer.name for layer in self.layers if names.intersection([*layer.inputs, *layer.outputs])}

    def widened(self, method: str, least_snr_db: float) -> Trial:
        """With the fewest of the worst activations in 16 bits that meet the goal."""
        best = self.trial(method, self.layers_around(self.activations))
        if best.snr_db < least_snr_db:
            raise DoesNotFit(
                f"with 16-bit activations in every layer, the SNR is {best.snr_db - 0.05:.1f} dB, "
                f"short of {least_snr_db:g}. The weights stay int8, so ask for no more than that"
            )
        ranges = self.methods[method]
        harm = [
            self.output_snr_db(
                with_one_rounding(self.model, {name: ranges[name] for name in group}), MOST_RANKING_SAMPLES
            )
            for group in tqdm(self.activations, "Ranking layers", leave=False, disable=None)
        ]
        worst_first = [group for _, group in sorted(zip(harm, self.activations, strict=True))]

        def is_enough(count: int) -> bool:
            nonlocal best
            trial = self.trial(method, self.layers_around(worst_first[:count]))
            if trial.snr_db >= least_snr_db:
                best = trial
            return trial.snr_db >= least_snr_db

        bisect.bisect_left(range(len(worst_first)), True, lo=1, key=is_enough)
        return best
