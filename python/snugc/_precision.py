"""The search for a model's quantisation: first the calibration method, then the layers that need 16 bits."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import onnx
from tqdm import tqdm

from snugc._calibration import Ranges, clipped_ranges, extremes
from snugc._errors import DoesNotFit, Unsupported
from snugc._float_model import Tensors, results, snr_db
from snugc._layers import Graph, activations_of, layers_of, unlike_joins, with_normalisations_as_layers
from snugc._qdq import quantized, rounded_names, with_one_rounding
from snugc._weights import Edit, Weights

WIDE_HEADROOM = 2  # int16 can spare a bit for values that no sample had
SOFTMAX_RANGE = (0.0, 255 / 256)  # of the int8 kernel
MOST_RANKING_SAMPLES = 32


@dataclass(frozen=True)
class Rounding:
    """A source of error that 16 bits would remove: some tensors, or a layer's weights."""

    tensors: Sequence[str] = ()
    layer: str | None = None


@dataclass(frozen=True)
class Trial:
    model: onnx.ModelProto
    method: str
    wide_layers: set[str]
    split_layers: set[str]
    snr_db: float  # of the worst output


class Search:
    def __init__(
        self, model: onnx.ModelProto, samples: Sequence[Tensors], held_back: Sequence[Tensors]
    ) -> None:
        self.model = model = with_normalisations_as_layers(model)
        self.held_back = list(held_back)
        layers = layers_of(model)
        if not layers:
            raise Unsupported("the model has no float32 convolution or dense layer to quantise")
        names = [
            name for layer in layers for name in (*layer.inputs, layer.nodes[0].output[0], *layer.outputs)
        ]
        whole = extremes(model, names, samples)
        self.layers = layers_of(model, unlike_joins(layers, whole))
        self.activations = activations_of(model, self.layers)
        floats = Graph(model.graph).shapes
        # A model that ends in a class's number is judged on the scores before it.
        self.judged = [port.name for port in model.graph.output if port.name in floats] or self.layers[
            -1
        ].outputs
        self.wanted = list(results(model, self.judged, self.held_back))

        rounded = [name for group in self.activations for name in group]
        methods = {
            "min-max": whole,
            **clipped_ranges(model, {name: whole[name] for name in rounded}, samples),
        }
        softmaxes = {layer.outputs[0]: SOFTMAX_RANGE for layer in self.layers if layer.type == "Softmax"}
        self.methods = {method: self.shared(ranges | softmaxes) for method, ranges in methods.items()}
        self.wide = {
            name: (WIDE_HEADROOM * least, WIDE_HEADROOM * most) for name, (least, most) in whole.items()
        }
        self.wide |= self.shared(self.wide)
        self.weights = Weights(model, quantized(model, self.layers, whole, self.wide, ()), samples)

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

    def trial(self, method: str, removed: Sequence[Rounding] = ()) -> Trial:
        split = {rounding.layer for rounding in removed if rounding.layer}
        # A tensor keeps 16 bits only if the layer that makes it and those that read it all have them.
        tensors = {name for rounding in removed for name in rounding.tensors}
        wide = split | {layer.name for layer in self.layers if tensors & {*layer.inputs, *layer.outputs}}
        edit, layers, ranges = Edit(self.weights), [], dict(self.wide)
        edit.correct_biases(self.weights.nodes.keys() - split)
        for layer in self.layers:
            parts = edit.split(layer) if layer.name in split else [layer]
            ranges |= {part.outputs[0]: self.wide[layer.nodes[0].output[0]] for part in parts[:-1]}
            wide |= {part.name for part in parts[1:]}
            layers += parts
        model = quantized(edit.model, layers, self.methods[method], ranges, wide)
        return Trial(model, method, wide, split, self.output_snr_db(model))

    def snr_db_alone(self, method: str, rounding: Rounding) -> float:
        """Of the output, if nothing else is rounded."""
        if rounding.layer:
            edit = Edit(self.weights)
            edit.correct_biases([rounding.layer])
            edit.round_weights(rounding.layer)
            return self.output_snr_db(edit.model, MOST_RANKING_SAMPLES)
        ranges = {name: self.methods[method][name] for name in rounding.tensors}
        return self.output_snr_db(with_one_rounding(self.model, ranges), MOST_RANKING_SAMPLES)

    def widened(self, method: str, least_snr_db: float) -> Trial:
        """Without the fewest of the worst roundings that meet the goal. Weights count only if they must."""
        roundings = [Rounding(tensors=group) for group in self.activations]
        best = self.trial(method, roundings)
        if best.snr_db < least_snr_db:
            roundings += [
                Rounding(layer=layer.name) for layer in self.layers if self.weights.can_split(layer)
            ]
            best = self.trial(method, roundings)
        if best.snr_db < least_snr_db:
            raise DoesNotFit(
                f"with 16 bits throughout, the SNR is {best.snr_db - 0.05:.1f} dB, not {least_snr_db:g}"
            )
        alone = [
            self.snr_db_alone(method, each)
            for each in tqdm(roundings, "Ranking layers", leave=False, disable=None)
        ]
        worst_first = [roundings[index] for index in sorted(range(len(alone)), key=alone.__getitem__)]

        def is_enough(count: int) -> bool:
            nonlocal best
            trial = self.trial(method, worst_first[:count])
            if trial.snr_db >= least_snr_db:
                best = trial
            return trial.snr_db >= least_snr_db

        bisect.bisect_left(range(len(worst_first)), True, lo=1, key=is_enough)
        return best
