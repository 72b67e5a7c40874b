"""Gives a stock onnxruntime TI's two providers, as far as their files, logs and quiet failures go."""

import ctypes
import fcntl
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import importer
import numpy as np
import onnx
import onnxruntime

StockSession = onnxruntime.InferenceSession
CPU = "CPUExecutionProvider"
LAUNCHED_BY = os.getppid()


def tools():
    return Path(os.environ["TIDL_TOOLS_PATH"], "double.cfg").resolve().parent


def settings():
    return json.loads((tools() / "double.cfg").read_text())


def board():
    """The folder with the state of the board, in a process that runs on one."""
    return Path(os.environ["DOUBLE_BOARD"]) if "DOUBLE_BOARD" in os.environ else None


def inference_stage(traced):
    return "board" if board() else "trace" if traced else "host"


def faults_at(stage):
    stages = {None, stage, "host" if stage == "trace" else stage}
    return [fault for fault in settings()["faults"] if fault["stage"] in stages]


def faults_of(nodes, stage):
    return {fault["does"] for fault in faults_at(stage) if any(meets(node, fault) for node in nodes)}


def note(stage, **facts):
    session = {"stage": stage, "pid": os.getpid(), "group": os.getpgrp(), "folder": str(Path.cwd()), **facts}
    with (tools() / "sessions.jsonl").open("a") as file:
        file.write(json.dumps(session) + "\n")


def act_out(faults):
    for said in faults:
        if said.startswith("say:"):
            print(said.removeprefix("say:"))
        if said.startswith("debug-says:") and os.environ.get("TIDL_RT_DEBUG", "0") != "0":
            print(said.removeprefix("debug-says:"))
        if said.startswith("c7x-says:") and board():
            with (board() / "c7x.log").open("a") as file:
                print(said.removeprefix("c7x-says:"), file=file)
    if board():
        use_the_c7x(faults)
    for how in faults:
        die(how)


def use_the_c7x(faults):
    """It takes one process at a time, and once it is wedged every network hangs or fails."""
    claim = os.open(board(), os.O_RDONLY)  # held until this process ends
    fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    wedged = board() / "wedged"
    if wedged.exists():
        die(wedged.read_text())
    if faults & {"wedge", "wedge-with-errors"}:
        wedged.write_text("hang" if "wedge" in faults else "raise")
        die("hang")
    if "disconnect" in faults:
        os.kill(LAUNCHED_BY, signal.SIGKILL)  # the rig's sshd process for this one connection
        die("hang")


def check_firmware(release):
    if release != settings()["release"]:
        print(f"Network version - {release}, Expected version - {settings()['release']}")


def install():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    onnxruntime.__version__ = settings()["runtime"]
    onnxruntime.get_available_providers = lambda: ["TIDLExecutionProvider", "TIDLCompilationProvider", CPU]
    onnxruntime.InferenceSession = Session


def meets(node, fault):
    numbers = {attribute.name: max([attribute.i, *attribute.ints]) for attribute in node.attribute}
    return node.op_type == fault["op"] and all(numbers.get(key, 0) > n for key, n in fault["above"].items())


def die(how):
    if how == "segfault":
        ctypes.CDLL(None).printf(b"last words through C stdout\n")
        ctypes.string_at(0)
    if how == "abort":
        print("*** buffer overflow detected ***: python terminated")
        os.abort()
    if how == "quick-exit":
        print("[TIDL Import] FATAL ERROR: told to\nAborting")
        os._exit(1)
    if how == "quiet-exit":
        os._exit(0)
    if how == "raise":
        raise RuntimeError("told to raise")
    if how == "hang":
        helper = subprocess.Popen(["sleep", "600"])  # as the real tools start their own programs
        with (tools() / "hung.pids").open("a") as file:
            file.write(f"{os.getpid()} {helper.pid} {os.getppid()}\n")
        helper.wait()


def spoil(output, faults, bits=8):
    """What comes back from the C7x: rounded, padded to six dimensions, and perhaps wrong."""
    if output.dtype.kind == "f" and output.any() and bits != 32:
        step = np.abs(output).max() / (2 ** (bits - 1) - 1)
        output = np.round(output / step) * step
    if "wrong" in faults:
        output[:, 0] *= -1
    if "one-step-off" in faults:
        output.flat[0] += np.abs(output).max() / 127
    if "other-ties" in faults and output.dtype.kind == "i":
        output = np.flip(output, -2)
    if "nan" in faults:
        output.flat[0] = np.nan
    if "wrong-shape" in faults:
        output = output[..., 1:]
    return output.reshape((1,) * (6 - output.ndim) + output.shape)


def write_layer_info(model, network):
    """An activation is fused into the layer before it, which takes its name."""
    fused = {node.input[0] for node in model.graph.node if node.op_type == "Relu"}
    names = [f"{model.graph.input[0].name}_original"]
    names += [node.output[0] for node in model.graph.node if node.output[0] not in fused]
    rows = [f"{index} {len(names) - 1 - index} {name} \n" for index, name in enumerate(names)]
    Path(f"{network}.layer_info.txt").write_text("".join(rows))


def write_traces(model, feeds, network, base_name):
    """A layer that is told to be wrong is, and so is all that follows from it."""
    if "no-traces" in faults_of(model.graph.node, "trace"):
        return
    opened, spoilt = onnx.ModelProto.FromString(model.SerializeToString()), set()
    for node in model.graph.node:
        opened.graph.output.add(name=node.output[0])
        if "wrong" in faults_of([node], "trace") or spoilt.intersection(node.input):
            spoilt.update(node.output)
    session = StockSession(opened.SerializeToString(), providers=[CPU])
    for row in Path(f"{network}.layer_info.txt").read_text().splitlines()[1:]:
        _, data_id, name = row.split()
        values = spoil(session.run([name], feeds)[0], {"wrong"} if name in spoilt else set())
        *outer, height, width = values.shape
        sizes = outer if settings()["release"] >= "11_02" else [outer[2], outer[3]]
        stem = f"{base_name}{int(data_id):04}_{'_'.join(f'{n:05}' for n in sizes)}_{width:05}x{height:05}"
        values.astype("<f4").tofile(f"{stem}_float.bin")
        values.astype("i1").tofile(f"{stem}.y")


class Session:
    def __init__(self, path, sess_options, providers, provider_options):
        self.faults = set()
        self.options = provider_options[0]
        self.compiling = providers[0] == "TIDLCompilationProvider"
        self.model = onnx.load(path)
        self.nodes = list(self.model.graph.node)
        traced = self.options.get("debug_level") in {"4", "5"}
        self.stage = stage = "compile" if self.compiling else inference_stage(traced)
        denied = self.options.get("deny_list:layer_name", "").split(",")
        allowed = [node for node in self.nodes if not node.name or node.name not in denied]
        self.faults = faults_of(allowed, stage)
        refused = [fault for fault in faults_at(stage) if fault["does"] == "arm"]
        # ONNX Runtime's order is not the file's.
        self.nodes.reverse()
        self.offloaded = [
            i
            for i, node in enumerate(self.nodes)
            if node in allowed and not any(meets(node, f) for f in refused)
        ]
        self.stock, self.calls = StockSession(path, sess_options, [CPU]), 0
        self.get_outputs = self.stock.get_outputs
        self.note_session(stage, sess_options)

        print(" 0.21s:  VX_ZONE_ERROR:Enabled")
        act_out(self.faults)
        if refusal := next(self.refusals(), None):
            print(f"[TIDL Import]  ERROR: {refusal}\nFalling back to ['{CPU}'] and retrying.")
            self.faults.add("provider-fails")
        if "provider-fails" in self.faults:
            self.offloaded = []
            return
        self.artifacts = Path(self.options["artifacts_folder"])
        self.float_network = self.artifacts / "tempDir" / "subgraph_0_tidl_net.bin"
        self.partition() if self.compiling else self.load()

    def refusals(self):
        if self.compiling:
            return importer.compile_refusals(self.options, settings()["soc"])
        return importer.inference_refusals(self.options)

    def note_session(self, stage, sess_options):
        note(
            stage,
            library_path=os.environ.get("LD_LIBRARY_PATH"),
            optimiser=sess_options.graph_optimization_level.name,
            options=self.options,
            names=[name for node in self.nodes for name in (node.name, *node.input, *node.output)],
        )

    def partition(self):
        if prototxt := self.options.get("object_detection:meta_layers_names_list"):
            note("prototxt", text=Path(prototxt).read_text())
        print(f"|\x1b[1m    TIDL Tools Version    \x1b[0m|    {settings()['release']}    |")
        numbers = [1, len(self.offloaded), *self.offloaded] if self.offloaded else [0]
        (self.artifacts / "allowedNode.txt").write_text("".join(f"{number}\n" for number in numbers))
        (self.artifacts / "tempDir").mkdir()
        rows = [
            f"{index} {node.name} {node.op_type} outputAdjNodes 0 y inputAdjNodes 0 x diagInfo \n"
            for index, node in enumerate(self.nodes)
        ]
        (self.artifacts / "tempDir" / "graphvizInfo.txt").write_text(f"{len(rows)}\n{''.join(rows)}")
        subgraph = "0:subGraphName=subgraph_0\n" if self.offloaded else ""
        (self.artifacts / "onnxrtMetaData.txt").write_text(f"numGraphNodes={len(rows)}\n{subgraph}")

    def load(self):
        self.offloaded = (self.artifacts / "allowedNode.txt").read_text().split()[2:]
        if self.offloaded:
            release, bits = json.loads((self.artifacts / "subgraph_0_tidl_net.bin").read_text())
            self.bits = int(bits)
            if board():
                check_firmware(release)
        if "loses-allowed-nodes" in self.faults:
            print("Could not open allowedNode.txt for reading... Entire model will run on ARM without any")
        count = 0 if self.faults & {"loses-allowed-nodes", "counts-none"} else len(self.offloaded)
        print(
            f"Final number of subgraphs created are : 1, - Offloaded Nodes - {count}, Total Nodes - {count}"
        )

    def disable_fallback(self):
        pass

    def get_providers(self):
        return [CPU] if "provider-fails" in self.faults else ["TIDLExecutionProvider", CPU]

    def run(self, names, feeds):
        outputs = self.stock.run(names, feeds)
        self.calls += 1
        if not self.offloaded:
            return outputs
        if self.stage == "trace":
            subgraph = "_subgraph_0_" if settings()["release"] >= "11_02" else ""
            write_traces(self.model, feeds, self.float_network, f"/tmp/tidl_trace{subgraph}")
        if not self.compiling:
            return [spoil(output, self.faults, self.bits) for output in outputs]
        self.float_network.write_bytes(b"float")
        write_layer_info(self.model, self.float_network)
        if self.calls == int(self.options.get("advanced_options:calibration_frames", 20)):
            time.sleep(settings()["compile_seconds"])
            network = json.dumps([settings()["release"], self.options["tensor_bits"]])
            for name in () if "no-binaries" in self.faults else ("net", "io_1"):
                (self.artifacts / f"subgraph_0_tidl_{name}.bin").write_text(network)
            self.plan_memory()
        return outputs

    def plan_memory(self):
        if self.options["tensor_bits"] != "32":
            said = importer.plan_memory(Path(self.options["tidl_tools_path"], "ti_cnnperfsim.out"))
            diverted = self.options.get("advanced_options:log_file_name")
            words = "\n".join([*said, "Subgraph Compiled Successfully"])
            Path(diverted).write_text(words) if diverted else print(words)

    def __del__(self):
        if "teardown" in self.faults:
            print("free(): invalid pointer", file=sys.stderr)
            os.abort()
