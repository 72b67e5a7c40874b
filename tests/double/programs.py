"""The two programs of the config-file flow, as far as their files, logs and quiet failures go."""

import json
import math
import shlex
import time
from pathlib import Path

import importer
import numpy as np
import onnx
import providers
from providers import act_out, faults_of, note, settings

TYPES = {"0": "u1", "1": "i1", "2": "u2", "3": "i2", "6": "f4"}
AXES = ("numBatches", "inDIM1", "inDIM2", "inNumChannels", "inHeight", "inWidth")


def read_config(path):
    rows = (line.partition("=") for line in Path(path).read_text().splitlines())
    return {key.strip(): " ".join(shlex.split(value)) for key, _, value in rows}


def import_model(path):
    config = read_config(path)
    if refusal := next(importer.config_refusals(config), None):
        print(f"[TIDL Import]  ERROR: {refusal}")
        return
    model = onnx.load(config["inputNetFile"])
    faults = faults_of(model.graph.node, "compile")
    note("compile", options=config)
    act_out(faults)
    if "arm" in faults:
        print("** 0 WARNINGS 1 ERRORS **")
        return
    for key in ("inData", "tidlStatsTool"):
        if f"loses:{key}" in faults or not Path(config.get(key, "../../test")).is_file():
            print(f"Couldn't open {key} file: {config.get(key)}")
    time.sleep(settings()["compile_seconds"])
    Path(config["outputNetFile"]).write_bytes(model.SerializeToString())
    providers.write_layer_info(model, config["outputNetFile"])
    if "no-binaries" not in faults:
        descriptor = json.dumps({**config, "release": settings()["release"]})
        Path(config["outputParamsFile"] + "1.bin").write_text(descriptor)
    if config.get("executeNetworkCompiler") == "0":
        print(importer.NO_PLAN)
    else:
        print(*importer.plan_memory(Path(config.get("perfSimTool", "../../utils"))), sep="\n")
    print("**                ALL MODEL CHECK PASSED          **")


def read_input(file, descriptor, index, value):
    """Floats go through the network's input type, as they do in TI's test bench."""

    def own(key, default):
        return descriptor[key].split()[index] if key in descriptor else default

    inside = np.dtype(TYPES[own("inElementType", "0")])
    raw, scale = np.dtype(TYPES[own("rawDataInElementType", "0")]), float(own("inQuantFactor", 1))
    # From 11.2 the model's axes are counted from the end, so `numBatches` is only ever a sixth.
    axes = AXES[-len(value.type.tensor_type.shape.dim) :] if descriptor["release"] >= "11_02" else AXES
    size = math.prod(int(own(axis, 1)) for axis in axes) * raw.itemsize
    content = file.read(size)
    if len(content) < size:
        print("Warning :: too little data to fill the input tensor, Filling it with zero")
    data = np.frombuffer(content.ljust(size, b"\0"), raw)
    if raw.kind == "f" and inside.kind != "f":
        data = np.clip(np.round(data * scale), np.iinfo(inside).min, np.iinfo(inside).max) / scale
    tensor = value.type.tensor_type
    shape = [dim.dim_value for dim in tensor.shape.dim]
    return data.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)).reshape(shape)


def infer(argument):
    config = read_config(argument.removeprefix("s:"))
    descriptor = json.loads(Path(config["ioConfigFile"]).read_text())
    model = onnx.load_from_string(Path(config["netBinFile"]).read_bytes())
    stage = providers.inference_stage(config.get("writeTraceLevel") == "3")
    faults = faults_of(model.graph.node, stage)
    note(stage, options=config)
    act_out(faults)
    providers.check_firmware(descriptor["release"])
    if "unwritable" in faults:
        print(f"Could not open {config['outData']} file for writing")
        return
    session = providers.StockSession(model.SerializeToString(), providers=[providers.CPU])
    values = {value.name: value for value in model.graph.input}
    frames = int(config["numFrames"]) - ("loses-frame" in faults)
    with Path(config["inData"]).open("rb") as source, Path(config["outData"]).open("ab") as sink:
        for _ in range(frames):
            names = descriptor["inDataNamesList"].split(",")
            feeds = {name: read_input(source, descriptor, i, values[name]) for i, name in enumerate(names)}
            for output in session.run(descriptor["outDataNamesList"].split(","), feeds):
                exact = descriptor["numParamBits"] == "32"
                sink.write((output if exact else providers.spoil(output, faults)).astype("<f4").tobytes())
    if stage == "trace":
        providers.write_traces(model, feeds, config["netBinFile"], config["traceDumpBaseName"])


BY_NAME = {
    "tidl_model_import.out": import_model,
    "PC_dsp_test_dl_algo.out": infer,
    "TI_DEVICE_armv8_test_dl_algo_host_rt.out": infer,
}
