"""How a model is compiled: the flow, ONNX Runtime's optimiser and TI's own options."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from tidl_regress.errors import UserError, nearest
from tidl_regress.outcome import Flow
from tidl_regress.targets import Release, Soc, Target

OptionValue = str | int | float

_PLAIN = """accuracy_level allow_list:layer_name debug_level deny_list deny_list:layer_name
    deny_list:layer_type max_num_subgraphs model_type platform tensor_bits ti_internal_nc_flag
    ti_internal_reserved_1 ti_internal_reserved_2 version"""
_DETECTION = """confidence_threshold keep_top_k meta_arch_type meta_layers_names_list nms_threshold nms_type
    top_k"""
_ADVANCED = """activation_clipping add_data_convert_ops batch_mode bias_calibration bias_clipping
    c7x_firmware_version calibration_frames calibration_iterations channel_wise_quantization
    custom_layers_names_list enable_custom_layers enable_rt_multi_subgraph_support enable_shape_folding
    enable_tfr_optimization graph_optimization_level high_resolution_optimization inference_mode log_file_name
    m_channel_split_layers_names_list m_spatial_split_layers_names_list max_num_subgraph_nodes
    mixed_precision_factor model_group_id net_inelement_type network_name num_cores
    optimize_batchnorm_higherdims output_feature_16bit_names_list packetize_mode params_16bit_names_list
    partial_init_during_compile pre_batchnorm_fold prequantized_model quant_params_proto_path
    quantization_scale_type single_core_layers_names_list softmax16BitScaleUpdate use16BitForTopK"""
KNOWN_OPTIONS = frozenset(
    [
        *_PLAIN.split(),
        *(f"object_detection:{name}" for name in _DETECTION.split()),
        *(f"advanced_options:{name}" for name in _ADVANCED.split()),
    ]
)
FOLDER_OPTIONS = (
    "tidl_tools_path",
    "artifacts_folder",
    "advanced_options:temp_buffer_dir",
    "advanced_options:nc_temp_info_dir",
)

FILE_OPTIONS = ("object_detection:meta_layers_names_list", "advanced_options:quant_params_proto_path")
"""The options whose values are files that the tools read."""

NAME_LISTS = tuple(
    sorted(
        name for name in KNOWN_OPTIONS.difference(FILE_OPTIONS) if name.endswith(("layer_name", "names_list"))
    )
)
"""The options whose values are names of nodes or tensors."""

# Spelt out on every run, so that a release that changes a default does not change the test.
PINNED: Mapping[str, OptionValue] = {
    "tensor_bits": 8,
    "accuracy_level": 1,
    "max_num_subgraphs": 16,
    "advanced_options:calibration_iterations": 3,
    "advanced_options:quantization_scale_type": 0,
    "advanced_options:add_data_convert_ops": 3,
}


@dataclass(frozen=True)
class Options:
    tidl: Mapping[str, OptionValue] = field(default_factory=dict)
    """Compile options under TI's names, laid over `PINNED`."""
    flow: Flow = Flow.ONNXRT
    optimiser: bool = False
    """ONNX Runtime's graph optimiser. Off, the nodes under test reach TIDL unchanged."""

    def __post_init__(self) -> None:
        # TI's tools ignore a misspelt key and pass booleans through str(), both without a word.
        for name, value in self.tidl.items():
            if name in FOLDER_OPTIONS:
                raise UserError(f"Each run gets its own {name}.", "Leave that option out.")
            if name not in KNOWN_OPTIONS:
                raise UserError(f"Unknown compile option {name!r}. {nearest(name, KNOWN_OPTIONS)}")
            if isinstance(value, bool):
                raise UserError(f"Compile option {name!r} takes 0 or 1, not {value}.")
        object.__setattr__(self, "tidl", {**PINNED, **self.tidl})
        if str(self.tidl["tensor_bits"]) not in {"8", "16", "32"}:
            raise UserError(f"tensor_bits is 8, 16 or 32, not {self.tidl['tensor_bits']!r}.")

    def __hash__(self) -> int:
        return hash((self.flow, self.optimiser, len(self.tidl)))

    @cached_property
    def bits(self) -> int:
        return int(self.tidl["tensor_bits"])

    @property
    def denied_types(self) -> list[str]:
        """TI has two options for this."""
        return self.listed("deny_list") + self.listed("deny_list:layer_type")

    def updated(self, tidl: Mapping[str, OptionValue]) -> "Options":
        return replace(self, tidl={**self.tidl, **tidl})

    def listed(self, name: str) -> list[str]:
        """The entries of a comma-separated option."""
        if name not in self.tidl:  # the usual answer, and rules ask for every node
            return []
        return [entry.strip() for entry in str(self.tidl[name]).split(",") if entry.strip()]


@dataclass(frozen=True)
class Config:
    """All that a trigger or an offload rule may ask besides the node."""

    target: Target
    options: Options = field(default_factory=Options)

    @property
    def release(self) -> Release:
        return self.target.release

    @property
    def soc(self) -> Soc:
        return self.target.soc

    @cached_property
    def bits(self) -> int:
        return self.options.bits
