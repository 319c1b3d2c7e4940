"""The samples with real models, and the loader under PyTorch. `scripts/setup models` gets both."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from model_tools import TOOLS, install_the_wheel, needs_torch, python
from places import ROOT, SAMPLES, shell
from stages import corpus, pictures

MODELS = ROOT / "build/models"

needs_models = pytest.mark.skipif(not (MODELS / "complete").exists(), reason="needs the models")
pytestmark = needs_torch


@pytest.fixture(scope="module", autouse=True)
def installed():
    install_the_wheel()


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HOME", str(MODELS))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def run_sample(name, inputs):
    shell('"$1" run "$2" "$3" --out out', TOOLS / "headrace", SAMPLES / "embeddings" / name, inputs)


def expect_the_direct_vectors(table):
    direct = np.load("direct.npy")
    np.testing.assert_allclose(table["embedding"].to_pylist(), direct, rtol=0, atol=1e-4)
    np.testing.assert_allclose(np.load("out/pca/mean.npy"), direct.mean(0), rtol=0, atol=1e-4)


@needs_models
def test_the_embeddings_of_texts_are_those_of_the_model_itself():
    records = corpus(300)
    run_sample("texts.yaml", "in.jsonl")
    python(
        """
import json, numpy
from sentence_transformers import SentenceTransformer
texts = [json.loads(line)["text"] for line in open("in.jsonl")]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
numpy.save("direct.npy", model.encode(texts))
"""
    )
    table = pq.read_table("out/saved/in.parquet")
    assert table.drop_columns("embedding").to_pylist() == records
    expect_the_direct_vectors(table)


@needs_models
def test_the_embeddings_of_pictures_are_those_of_the_model_itself():
    np.save("pixels.npy", pictures(20, (224, 224)))
    run_sample("pictures.yaml", "photos")
    python(
        """
import numpy, torch, transformers
from torchvision.transforms.functional import normalize
pixels = torch.tensor(numpy.load("pixels.npy")).permute(0, 3, 1, 2) / 255
model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
scaled = normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
numpy.save("direct.npy", model(scaled).pooler_output.detach().numpy())
"""
    )
    expect_the_direct_vectors(pq.read_table("out/saved/rows.parquet"))


def test_batches_are_an_iterable_dataset_and_tensors_may_be_returned():
    corpus()
    printed = python(
        """
import torch, headrace
from torch.utils.data import DataLoader, IterableDataset

def rate(batch):
    ids = torch.from_dlpack(batch["id"])
    return {"odd": (ids % 2).bfloat16().requires_grad_(), "own": list(ids)}

if __name__ == "__main__":
    stages = {"p": {"type": "python", "function": rate, "columns": "id"}}
    config = {"source": {"type": "jsonl"}, "stages": stages}
    data = headrace.batches(config, "in.jsonl", batch=64, columns=["text", "odd", "own"])
    assert isinstance(data, IterableDataset)
    for options in ({}, {"num_workers": 2}, {"num_workers": 2, "multiprocessing_context": "spawn"}):
        kept = list(DataLoader(data, batch_size=None, **options))
        ids = torch.cat([batch["own"] for batch in kept]).tolist()
        odd = sum(batch["odd"].sum().item() for batch in kept)
        print(sorted(ids) == list(range(1000)), odd, kept[0]["text"][0])
"""
    )
    assert printed == "True 500.0 wörd 0 \n" * 3
