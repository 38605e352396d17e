# SPDX-License-Identifier: MIT
"""What tracing adds to two real programs: programs.py [BUILD]

They run bare and traced in turns. Each ratio is the median of the turns', with its quartiles.
llama.cpp comes from conda-forge, and needs the lavapipe that ci/drivers unpacks. Set
VK_ICD_FILENAMES, and DISPLAY for glmark2, to measure on a GPU.
"""

import json
import os
import platform
import random
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import BUILD

sys.path.append(str(Path(__file__).parents[1]))
from support.display import start_server  # noqa: E402

TURNS = 11
DRIVERS = Path(__file__).resolve().parents[2] / "build-drivers"
LAVAPIPE = f"share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
WIDTH, HIDDEN, LAYERS, WORDS = 256, 512, 2, 512


def write_model(path):
    """A small llama with random weights, in GGUF 3."""
    def text(string):
        return struct.pack("<Q", len(string)) + string.encode()

    def setting(key, value):
        return text(key) + (struct.pack("<I", 8) + text(value) if isinstance(value, str) else
                            struct.pack("<If", 6, value) if isinstance(value, float) else
                            struct.pack("<II", 4, value))

    settings = {"general.architecture": "llama", "tokenizer.ggml.model": "no_vocab"} | {
        f"llama.{key}": value for key, value in {
            "context_length": 256, "embedding_length": WIDTH, "feed_forward_length": HIDDEN,
            "block_count": LAYERS, "vocab_size": WORDS, "attention.head_count": 4,
            "attention.layer_norm_rms_epsilon": 1e-5}.items()}
    shapes = {"token_embd": (WIDTH, WORDS), "output": (WIDTH, WORDS), "output_norm": (WIDTH,)} | {
        f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in (
            dict.fromkeys(["attn_q", "attn_k", "attn_v", "attn_output"], (WIDTH, WIDTH)) |
            {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_gate": (WIDTH, HIDDEN),
             "ffn_up": (WIDTH, HIDDEN), "ffn_down": (HIDDEN, WIDTH)}).items()}

    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(settings))
    head += b"".join(setting(*item) for item in settings.items())
    weights, noise = bytearray(), random.Random(0)
    for name, shape in shapes.items():
        # A matrix is of type 2, Q4_0, where 32 weights of four bits share a scale.
        is_matrix = len(shape) == 2
        head += text(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape,
                                                     2 * is_matrix, len(weights))
        weights += b"".join(struct.pack("<e", 0.005) + noise.randbytes(16) for _ in range(
            shape[0] * shape[1] // 32)) if is_matrix else struct.pack("<f", 1) * WIDTH
    path.write_bytes(head + bytes(-len(head) % 32) + weights)


def run(folder, command, env, read_time, is_traced):
    """The time that the program itself reports, and the wall and CPU time of all processes."""
    launcher = [BUILD / "tools/gputap", "record", "-q", "--"] * is_traced
    wall, cpu = time.monotonic(), sum(os.times()[2:4])
    result = subprocess.run([*launcher, *command], cwd=folder, env=env | os.environ, check=True,
                            capture_output=True, text=True)

    assert "left out" not in result.stderr, result.stderr
    return read_time(result.stdout), time.monotonic() - wall, sum(os.times()[2:4]) - cpu


def compare(name, *arguments):
    run(*arguments, False)
    turns = [{is_traced: run(*arguments, is_traced) for is_traced in (turn % 2, 1 - turn % 2)}
             for turn in range(TURNS)]

    for i, figure in enumerate(["its own time", "wall time", "CPU time"]):
        low, middle, high = statistics.quantiles(turn[1][i] / turn[0][i] for turn in turns)
        print(f"{name:14}{figure:16}{middle:.3f} x bare ({low:.3f} to {high:.3f})", flush=True)


def compare_llama(folder):
    bench = DRIVERS / "llama/bin/llama-bench"
    if not bench.exists():
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--override-channels",
                        "--channel", "conda-forge", "--prefix", DRIVERS / "llama",
                        "llama.cpp=9222=cpu_mkl*"], check=True)

    write_model(folder / "model.gguf")
    command = [bench, *"-m model.gguf -p 0 -n 64 -r 2 -ngl 99 -o json".split()]
    env = {"VK_ICD_FILENAMES": DRIVERS / "vulkan" / LAVAPIPE, "GGML_VK_VISIBLE_DEVICES": "0"}

    # It spins on its fences, and so takes a core from the threads that lavapipe wakes.
    for name, more in ("llama.cpp", {}), ("  no workers", {"LP_NUM_THREADS": "0"}):
        compare(name, folder, command, env | more, lambda output: json.loads(output)[0]["avg_ns"])


def compare_glmark2(folder):
    server, display = start_server(subprocess.DEVNULL)
    env = {"DISPLAY": display, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
    if "VK_ICD_FILENAMES" not in os.environ:
        env |= {"VK_ICD_FILENAMES": f"/usr/{LAVAPIPE}", "LIBGL_ALWAYS_SOFTWARE": "1"}

    try:
        compare("glmark2", folder, "glmark2 -s 320x240 -b build:nframes=400:duration=60".split(),
                env, lambda output: float(re.search(r"FrameTime: ([\d.]+)", output)[1]))
    finally:
        server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_llama(Path(scratch))
        compare_glmark2(Path(scratch))
