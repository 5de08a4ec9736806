"""Weights that come from the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.progress import Progress
from handspan.networks.downloads import DownloadError, WeightsFile, check_download, run_client

# Labs with slow mirrors set endless timeouts, on which the client's sockets overflow. A day is as good.
_CLIENT = """import sys
from huggingface_hub import constants, hf_hub_download
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86400)
hf_hub_download(sys.argv[1], "model.safetensors", local_dir=sys.argv[2], token=False)"""


def hub_file(repository: str, what: str, sha256: str, size: int) -> WeightsFile:
    """`what` names it in messages, and `size` is in bytes."""

    def download(files: Sequence[WeightsFile], scratch: Path, progress: Progress) -> None:
        if failure := run_client(["-c", _CLIENT, repository, str(scratch)], scratch, what, size, progress):
            raise DownloadError(
                f"{what.capitalize()} could not be downloaded from the Hugging Face hub ({failure.partition(':')[0]})."
            )
        check_download(scratch / "model.safetensors", sha256)
        (scratch / "model.safetensors").replace(scratch / files[0].name)

    return WeightsFile(f"{repository.partition('/')[2]}.safetensors", sha256, download, size)


def read_weights(file: WeightsFile, folder: Path) -> dict[str, Array]:
    """The file is checked here, when it is compiled, since reading it all would slow every start."""
    from safetensors.numpy import load_file

    if not file.is_intact(folder):
        raise HandspanError(f"{folder}: {file.name} is damaged. Fetch it again with `handspan models {folder}`.")
    return load_file(folder / file.name)
