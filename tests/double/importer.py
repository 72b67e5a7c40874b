"""What TI's importer refuses and how it plans memory, as its source of 11_02_04_00 has it.

Nothing here comes from the product, so that a slip in the driver cannot hide behind the same slip.
"""

from pathlib import Path

CHOICES = {
    "tensor_bits": ("8", "16", "32"),
    "accuracy_level": ("0", "1", "2", "9"),
    "advanced_options:quantization_scale_type": ("0", "1", "3", "4"),
    "advanced_options:prequantized_model": ("0", "1"),
    "advanced_options:enable_tfr_optimization": ("0", "1", "2"),
}
# TI's falls back on 8 bits. The double is stricter: a 16-bit test that ran at 8 would go unnoticed.
REQUIRED = ("tidl_tools_path", "artifacts_folder", "tensor_bits")
CORES = {"am69a": 4, "am67a": 2}
NO_PLAN = "*     Network compiler returned with error or didn't executed      *"


def compile_refusals(options, soc):
    yield from (f"{key} must be provided" for key in REQUIRED if not options.get(key))
    for key in ("tidl_tools_path", "artifacts_folder"):
        if not Path(options[key]).is_dir():
            yield f"{key} directory does not exist"
    if any(Path(options["artifacts_folder"]).iterdir()):
        yield "artifacts_folder is not empty"
    for key, choices in CHOICES.items():
        if options.get(key, choices[0]) not in choices:
            yield f"Unsupported {key.rpartition(':')[2]}"
    if int(options.get("max_num_subgraphs", 16)) > 16:
        yield "max_num_subgraphs > 16 is not allowed"
    if not 1 <= int(options.get("advanced_options:num_cores", 1)) <= CORES.get(soc, 1):
        yield "Unsupported num_cores"
    if int(options.get("advanced_options:inference_mode", 0)) not in range(3 if soc in CORES else 1):
        yield "Unsupported inference mode"
    if options.get("allow_list:layer_name") and any(options[key] for key in options if "deny_list" in key):
        yield "Specify either allow list or deny list"


def inference_refusals(options):
    if not options.get("artifacts_folder"):
        yield "artifacts_folder must be provided"
    if not Path(options["artifacts_folder"]).is_dir():
        yield "artifacts_folder not a directory"


def config_refusals(config):
    if not Path(config.get("inputNetFile", "")).is_file():
        yield "Couldn't open inputNetFile file"
    if not Path(config.get("perfSimConfig", "")).is_file():
        yield "Failed to read device config - Failed in function: main"


def plan_memory(planner):
    """The importer's words. The planner's file holds `works`, `placeholder` or `fails`."""
    if not planner.is_file():
        yield f"WARNING: Couldn't open perfSimTool file: {planner}. Skipping Performance Simulation."
        yield NO_PLAN
    elif "placeholder" in planner.read_text():
        yield "ERROR: Could not open subgraph_0_tidl_net/perfSimInfo.bin"
        yield NO_PLAN
    elif "fails" in planner.read_text():
        yield "FATAL ERROR: Network Compiler failed to execute - Memory planning failed"
