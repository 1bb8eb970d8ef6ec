"""A .nemo file: a tar of a YAML config, a SentencePiece model and a PyTorch state dict. It is read in place."""

import gzip
import os
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import IO, Any

import yaml
from sentencepiece import SentencePieceProcessor

from parakeet_live.models.checkpoints import nemo_config
from parakeet_live.models.checkpoints.tensors import MAX_INDEX_BYTES, Region, Tensor
from parakeet_live.models.checkpoints.torch_file import read_state_dict
from parakeet_live.models.errors import UserError

MAX_ARCHIVE_BYTES = 16 * 2**30  # the largest Parakeet is 4.3 GB
MAX_MEMBERS = 1000
MAX_CONFIG_BYTES = 2 * 2**20
MAX_CONFIG_VALUES = 500_000
MAX_EXPANSION = 20  # gzip takes less than half off trained weights


class _Loader(yaml.SafeLoader):
    """Training sections may hold Python objects, such as paths. Inference needs none, so each is read as null."""


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", lambda *_: None)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile reads a long name or an extended header whole, whatever size it claims."""
        if not self.isfile() and self.size > 2**16:
            raise tarfile.ReadError("a member's header is too long")
        return super()._proc_member(archive)  # type: ignore[misc]


def read_archive(path: Path) -> tuple[dict[str, Any], list[str], dict[str, Tensor]]:
    """The config, the pieces and the tensors."""
    region = _plain_tar(path)
    if os.pread(region.file.fileno(), 5, 257) != b"ustar":
        raise UserError("it is not a .nemo archive (a model is a .nemo file, a folder or a hub name)")
    with tarfile.open(fileobj=region.file, mode="r:", tarinfo=_Member) as archive:
        members = _members(archive)

        def opened(name: str, limit: int) -> IO[bytes]:
            file = archive.extractfile(members[name]) if name in members else None
            if file is None:
                raise UserError(f"the archive lacks {name}, so it is truncated or not a NeMo model")
            if members[name].size > limit:
                raise UserError(f"{name} is larger than {limit >> 20} MB")
            return file

        config = _config(opened("model_config.yaml", MAX_CONFIG_BYTES).read())
        nemo_config.check_family(config)
        if config.get("tokenizer"):
            pieces = _pieces(opened(_tokenizer_name(config, list(members)), MAX_INDEX_BYTES).read())
        else:  # a model that spells in characters
            pieces = [piece.replace(" ", "▁") for piece in nemo_config.listed_pieces(config)]
        file = opened("model_weights.ckpt", MAX_ARCHIVE_BYTES)
        weights = members["model_weights.ckpt"]
        return config, pieces, read_state_dict(file, region.part(weights.offset_data, weights.size))


def _plain_tar(path: Path) -> Region:
    """Old NeMo releases gzipped the tar. Such a one is unpacked to a nameless file, which no crash leaves behind."""
    region = Region.whole(path.open("rb"))
    if region.size > MAX_ARCHIVE_BYTES:
        raise UserError(f"it is larger than {MAX_ARCHIVE_BYTES >> 30} GB")
    if os.pread(region.file.fileno(), 2, 0) != b"\x1f\x8b":
        return region
    limit = min(MAX_ARCHIVE_BYTES, MAX_EXPANSION * region.size)
    plain = tempfile.TemporaryFile()  # noqa: SIM115
    with region.file, gzip.open(region.file) as packed:
        while block := packed.read(2**20):
            plain.write(block)
            if plain.tell() > limit:
                plain.close()
                limits = f"{MAX_ARCHIVE_BYTES >> 30} GB or {MAX_EXPANSION} times its size"
                raise UserError(f"it unpacks to more than {limits}")
    plain.seek(0)
    return Region.whole(plain)


def _members(archive: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    members = {}
    for count, member in enumerate(archive):
        if count == MAX_MEMBERS:
            raise UserError(f"the archive has more than {MAX_MEMBERS} members")
        if member.isfile() and not member.issparse():
            members[PurePosixPath(member.name).name] = member
    return members


def _config(text: bytes) -> Any:
    """With aliases, a few lines of YAML can stand for billions of values, so they are counted before they are built."""
    loader = _Loader(text)
    root = loader.get_single_node()
    waiting: list[Any] = [root]
    for _ in range(MAX_CONFIG_VALUES):
        if not waiting:
            return loader.construct_document(root)
        node = waiting.pop()
        if isinstance(node, tuple | yaml.CollectionNode):  # a mapping holds (key, value) pairs
            waiting += node if isinstance(node, tuple) else node.value
        if len(waiting) > MAX_CONFIG_VALUES:
            break
    raise UserError("its config repeats itself far beyond any model's size")


def _tokenizer_name(config: dict[str, Any], names: list[str]) -> str:
    stated = PurePosixPath((config["tokenizer"].get("model_path") or "").removeprefix("nemo:")).name
    similar = [name for name in names if name.endswith("tokenizer.model") and not name.startswith("._")]
    return similar[0] if stated not in names and len(similar) == 1 else stated or "tokenizer.model"


def _pieces(model: bytes) -> list[str]:
    tokenizer = SentencePieceProcessor()
    try:
        tokenizer.load_from_serialized_proto(model)
    except RuntimeError:
        raise UserError("its SentencePiece model is damaged") from None
    return [tokenizer.id_to_piece(index) for index in range(tokenizer.get_piece_size())]
