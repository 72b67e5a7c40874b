"""Short logs, put together from the tools' messages. The site's log box is tried on them too."""

COMPILE = "[Model Compilation Started]\n| TIDL Tools Version | 11_00_06_00 |\n"
BOARD = "libtidl_onnxrt_EP loaded 0x1\nMEM: Initialized DMA HEAP (fd=5) !!!\n"
NODE_CREATE = "VX_ZONE_ERROR: Target kernel, TIVX_CMD_NODE_CREATE failed for node n\n"
VERIFY = "TIDL_RT_OVX: ERROR: Verifying TIDL graph ... Failed !!!\n"
VERSIONS = "Network version - 0x20250821, Expected version - 0x20250630\n"
RUNNING = "TIDL_RT_OVX: Running Graph ...\nTIDL_RT_OVX : Memcpy Input Buffer\n"
TVM_BUILD = "Building C7x tvm deployable module: building... (log in c7x_deploy_mod.log)\n"
SEGFAULT = "Segmentation fault (core dumped)\n"
RANDOM = "WARNING: Conv Layer c's coeff cannot be found, Results are all random!\n"
OLD_REFUSALS = """\
TIDL ALLOWLISTING LAYER CHECK -- TIDL_PoolingLayer '': kernel size 2x1 with stride 2x1 not supported
TIDL ALLOWLISTING LAYER CHECK -- TIDL_PoolingLayer '': kernel size 2x1 with stride 2x1 not supported
Layer type not supported by TIDL --- layer type - MatMul,  Node name -/dense
ALLOWLISTING : ADD/MUL/SUB layer : The variable inputs of layer must have 4 dimensions  --  file info - x.cpp
"""
UNSORTED = COMPILE.replace("11_00_06_00", "11_02_04_00") + "Error in topologically sorting the network\n"
MADE_UP = (
    "WARNING: Conv Layer c's coeff cannot be found(or not match) in coeff file. Results are all random!\n"
)


def failed_at(line):
    return f"ERROR: - Failed in function: tidl_optimizeNet -- [/src/tidl_import_core.cpp, {line}]\n"


def table(*rows):
    return "| Node | Node Name | Reason |\n-----\n" + "".join(f"| {op} | n | {why} |\n" for op, why in rows)


# Each log, with the start of its answer. A ! marks a likely case.
ANSWERS = {
    BOARD + NODE_CREATE + VERIFY: "artifacts_firmware_mismatch killed_process_locks_core ...",
    BOARD + NODE_CREATE + VERSIONS + VERIFY: "!artifacts_firmware_mismatch",
    NODE_CREATE + "kernel init for node 0, kernel com.ti.hwa.vpac_viss": "!camera_node_create_fails",
    NODE_CREATE + "kernel init for node 0, kernel com.ti.hwa.vpac_ldc": "camera_node_create_fails",
    "Unable to create TX channels for CPU [c7x_2]\n"
    + VERIFY: "killed_process_locks_core old_bootloader_ipc_channels",
    "root@tda4vm-sk\nUnable to create TX channels": "old_bootloader_ipc_channels killed_process_locks_core",
    COMPILE + NODE_CREATE: "",
    COMPILE.replace("11_00_06_00", "08_02_00_05") + SEGFAULT: "attention_import_segfault ...",
    BOARD + "TIDL_RT_OVX : TIDL required buffer size - 320, buffer size allocated by application 256": "",
    OLD_REFUSALS + RANDOM + "Error Code = <ERR_MMEORY_OVERLAP>\n" + SEGFAULT: (
        "!slice_concat_add_memory_overlap !importer_makes_up_weights !matmul_not_supported"
    ),
    VERSIONS
    + "Exceeded max object descriptors": "!artifacts_firmware_mismatch !killed_process_leaks_descriptors",
    RANDOM + "Subgraph Compiled Successfully": "!importer_makes_up_weights",
    "'outArgs' should be a user_data_object\n" + VERIFY: "!rtos_sdk_tools_with_osrt",
    "It was TIDL-4455, they said. Months later: TIDL-6889.": "!grouped_deconv deconv_config_flow",
    "root@am62axx-evm\n" + BOARD + RUNNING: "am62a_16bit_hang am62a_board_hang_unexplained ...",
    BOARD + RUNNING + "TIDL_RT_OVX: Ran TIDL graph ... Done.": "",
    TVM_BUILD: "tvm_c7x_module_build_stuck",
    TVM_BUILD + "Artifacts are written": "",
    OLD_REFUSALS.replace("2x1 with", "5x5 with"): "!maxpool_large_kernel !matmul_not_supported",
    "ONNX operator LSTM is not suported now..  By passing": "!recurrent_layers_on_arm",
    table(("Acosh", "Layer type not supported by TIDL"), ("MatMul", "Some other reason")): "",
    table(("Conv", "Kernel size (6x6) with stride (2x2) is not supported")): "!conv_6x6_kernel",
    table(("Conv", "Kernel size (9x9) with stride (2x2) is not supported")): "",
    table(("MaxPool", "Kernel size (6x6) with stride (2x2) is not supported")): "!maxpool_large_kernel",
    "Kernel size (6x6) with stride (2x2) is not supported": "conv_6x6_kernel maxpool_large_kernel",
    UNSORTED + failed_at(2735): "silu_sigmoid_shared_fails ...",
    UNSORTED + failed_at(3153): "squeeze_of_shared_tensor_fails ...",
    UNSORTED.replace("11_02_04_00", "11_00_06_00") + failed_at(2735): "detector_tail_topological_sort ...",
    UNSORTED + "Layer n, Op type Squeeze -- supported via fusion": "squeeze_of_shared_tensor_fails ...",
    "| TIDL Tools Version | 11_02_04_00 |\nCHECK failed: (index) < (current_size_)": (
        "concat_of_inputs_check_fails grid_sample_constant_image ..."
    ),
    MADE_UP + "| TIDL_ExpandLayer | 1 | 0 |": "!importer_makes_up_weights expand_keeps_input_shape ...",
    MADE_UP + "| TIDL_ExpandLayer | 0 | 1 |": "!importer_makes_up_weights reducemean_split_by_axis ...",
    table(("Upsample", "Only 'nearest' and 'linear' resize mode are supported")): (
        "upsample_default_mode_refused"
    ),
    "SUGGESTION: [TIDL_Deconv2DLayer] up Please change to Upsample/Resize if possible. " + "-" * 90: "",
}
LOGS = list(ANSWERS)
