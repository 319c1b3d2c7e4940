"""PyTorch on a GPU, behind the stage `python` and the loader."""

import json

import numpy as np
import pytest

from model_tools import install_the_wheel, needs_torch, python
from running import needs_a_gpu
from stages import pictures, video

pytestmark = [needs_torch, needs_a_gpu]

START = """
import json, numpy, torch, headrace

SMALL = {"r": {"type": "resize", "width": 224, "height": 224}}

def run(function, inputs, source="video", above=SMALL, **options):
    stages = {**above, "p": {"type": "python", "function": function, **options}}
    stages["t"] = {"type": "table"}
    return headrace.run({"source": {"type": source}, "stages": stages}, inputs, device="cuda")
"""


@pytest.fixture(scope="module", autouse=True)
def installed():
    install_the_wheel()


def footage():
    video("a.mp4", "testsrc2=s=640x360:r=25:d=12")
    video("b.mkv", "mandelbrot=s=320x240:r=25,trim=0:4")


def test_a_stage_and_a_loop_get_the_same_values_on_the_gpu_as_on_the_host():
    footage()
    pictures(70)
    np.save("rows.npy", np.random.default_rng(1).standard_normal((5000, 3, 7), "float32"))
    printed = python(
        START
        + """
for source, inputs, above, column in (
    ("video", ["a.mp4", "b.mkv"], SMALL, "pixels"),
    ("video", "a.mp4", {"f": {"type": "filter", "keep": "frame % 3 == 0"}}, "pixels"),
    ("video", "a.mp4", {"g": {"type": "gray"}}, "pixels"),
    ("images", "photos", SMALL, "pixels"),
    ("npy", "rows.npy", {}, "values"),
):
    config = {"source": {"type": source}, "stages": above}
    def loaded(device):
        loader = headrace.batches(config, inputs, device=device, batch=48, columns=column)
        return torch.cat([torch.from_dlpack(batch[column]) for batch in list(loader)])
    def sums(batch):
        values = torch.from_dlpack(batch[column])
        assert values.is_cuda
        return {"sum": values.flatten(1).double().sum(1)}
    on_host, on_gpu = loaded("cpu"), loaded("cuda")
    found = run(sums, inputs, source, above, device="cuda", batch=48, columns=column)
    wanted = on_host.flatten(1).double().sum(1)
    is_close = numpy.allclose(found.tables["t"]["rows"].to_dict()["sum"], wanted, rtol=1e-12)
    print(len(on_host), on_gpu.is_cuda, torch.equal(on_host, on_gpu.cpu()), is_close)
"""
    )
    assert printed.splitlines() == [f"{n} True True True" for n in (400, 100, 300, 70, 5000)]


def test_a_batch_is_not_reused_while_work_on_another_stream_waits_to_read_it():
    footage()
    printed = python(
        START
        + """
stream, late = torch.cuda.Stream(), []

def read_late(batch):
    with torch.cuda.stream(stream):
        torch.cuda._sleep(50_000_000)
        late.append(torch.from_dlpack(batch["pixels"]).clone())

run(read_late, "a.mp4", device="cuda", batch=10, in_order=True)
torch.cuda.synchronize()
config = {"source": {"type": "video"}, "stages": SMALL}
wanted = [batch["pixels"] for batch in headrace.batches(config, "a.mp4", device="cpu")]
print(numpy.array_equal(torch.cat(late).cpu(), numpy.concatenate(wanted)))
"""
    )
    assert printed == "True\n"


def test_frames_go_from_the_decoder_to_the_model_without_a_copy_to_the_host():
    """PyTorch's profiler sees every copy that the process makes."""
    footage()
    printed = python(
        START
        + """
def level(batch):
    return {"level": torch.from_dlpack(batch["pixels"]).float().mean((1, 2, 3))}

copied = {}
for device in ("cuda", "cpu"):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        run(level, "a.mp4", device=device)
    profile.export_chrome_trace(device + ".json")
    events = json.load(open(device + ".json"))["traceEvents"]
    copied[device] = sum(each["args"]["bytes"] for each in events if "DtoH" in each["name"])
print(json.dumps(copied))
"""
    )
    copied, frame = json.loads(printed), 224 * 224 * 3
    assert copied["cuda"] < frame and copied["cpu"] >= 300 * frame
