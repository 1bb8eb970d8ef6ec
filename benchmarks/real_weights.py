"""Holds the published checkpoints to transformers, then repacks them into the other layouts and requires the same text.

    pip install torch transformers && python -m benchmarks.real_weights [--model NAME]... [CLIP...]

It needs about 8 GB of memory and 8 GB of temporary disk, and fails if anything differs.
"""

import argparse
import sys
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import mlx.core as mx
import numpy as np
import torch
import transformers
import yaml
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.models.checkpoints import DEFAULT_MODEL, locate, read, store
from parakeet_live.models.errors import UserError
from parakeet_live.models.loading import load_network
from parakeet_live.streaming.audio.features import whole_features
from parakeet_live.streaming.search.decoding import greedy_ids
from tests.fixtures.repack import nemo_config, nemo_name, write_mlx

SPEECH = Path(__file__).parents[1] / "tests" / "speech"
TOLERANCE = 2e-3


def from_transformers(name, clips):
    """The features, encoder output and text of each clip."""
    processor = transformers.AutoProcessor.from_pretrained(name)
    kind = getattr(transformers, transformers.AutoConfig.from_pretrained(name).architectures[0])
    model = kind.from_pretrained(name, dtype=torch.float32).eval()
    for samples in clips:
        inputs = processor.feature_extractor(samples, sampling_rate=16_000, return_tensors="pt")
        features = inputs["input_features"][:, : int(inputs["attention_mask"].sum())]
        inputs = {"input_features": features, "attention_mask": torch.ones(features.shape[:2], dtype=torch.bool)}
        with torch.no_grad():
            encoded, output = model.encoder(**inputs).last_hidden_state, model.generate(**inputs)
        text = processor.batch_decode(getattr(output, "sequences", output), skip_special_tokens=True)[0]
        yield features[0].numpy(), encoded[0].numpy(), text.strip()


def write_nemo(checkpoint, path):
    state = {}
    for name, array in checkpoint.weights.items():
        name, tensor = nemo_name(name, checkpoint.spec), torch.from_numpy(array)
        halves = {name.replace(".bias_l", f".bias_{side}_l"): tensor / 2 for side in ("ih", "hh") if ".bias_l" in name}
        state |= halves or {name: tensor}
    pieces = [{"piece": piece, "type": "UNKNOWN" if piece == "<unk>" else "NORMAL"} for piece in checkpoint.spec.pieces]
    config = nemo_config(checkpoint.spec) | {"tokenizer": {"type": "bpe", "model_path": "nemo:0_tokenizer.model"}}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path, "w") as archive:
        Path(folder, "model_config.yaml").write_text(yaml.safe_dump(config))
        Path(folder, "0_tokenizer.model").write_bytes(ModelProto(pieces=pieces).SerializeToString())
        torch.save(state, Path(folder, "model_weights.ckpt"))
        archive.add(folder, arcname=".")


def link(source, folder):
    folder.mkdir()
    for file in source.files:
        (folder / file.name).symlink_to(file)


@contextmanager
def temporary_network(write):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        write(path)
        try:
            yield load_network(str(path), "onnx")
        finally:
            with suppress(UserError):
                store.remove(str(path))


def texts_of(network, clips):
    spec = network.spec
    ids = (greedy_ids(network, whole_features(spec, samples), ctc=not spec.predictor_layers) for samples in clips)
    return ["".join(spec.pieces[index] for index in clip).replace("▁", " ").strip() for clip in ids]


def same_text(label, found, expected):
    differing = [pair for pair in zip(found, expected, strict=True) if pair[0] != pair[1]]
    print(f"  {label}: the same text on {len(found) - len(differing)} of {len(found)} clips", flush=True)
    for ours, theirs in differing:
        print(f"    ours:   {ours}\n    theirs: {theirs}")
    return not differing


def check(name, clips):
    print(name, flush=True)
    source = locate(name)
    features, encoded, texts = zip(*from_transformers(name, clips), strict=True)
    unquantised = patch("parakeet_live.models.loading.byte_precision", return_value="float32")
    with unquantised, temporary_network(lambda path: link(source, path)) as network:
        ours = [whole_features(network.spec, samples) for samples in clips]
        gaps = [
            np.abs(np.concatenate(ours) - np.concatenate(features)).max(),
            np.abs(np.concatenate([network.encode(clip) for clip in ours]) - np.concatenate(encoded)).max(),
        ]
        print(f"  largest difference: {gaps[0]:.1e} in the features, {gaps[1]:.1e} in the encoder's output")
        results = [max(gaps) < TOLERANCE, same_text("transformers layout, float32", texts_of(network, clips), texts)]
    checkpoint = read(source)
    layouts = {
        ".nemo": lambda path: write_nemo(checkpoint, path),
        "MLX, bfloat16": lambda path: write_mlx(checkpoint, path, mx.bfloat16),
        "MLX, 8 bits": lambda path: write_mlx(checkpoint, path, group_size=64, bits=8),
    }
    for label, write in layouts.items():
        with temporary_network(write) as network:
            results.append(same_text(f"{label}, run as int8", texts_of(network, clips), texts))
    return all(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", nargs="*", default=[SPEECH / f"{name}.flac" for name in ("fox", "weather", "meeting")])
    parser.add_argument("--model", action="append")
    arguments = parser.parse_args()
    clips = [np.concatenate([*read_blocks(path)]) for path in arguments.clips]
    outcomes = [check(name, clips) for name in arguments.model or [DEFAULT_MODEL, "nvidia/parakeet-ctc-0.6b"]]
    sys.exit(not all(outcomes))
