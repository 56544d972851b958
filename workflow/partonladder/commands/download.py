"""Download an archive with pooch and unpack it with tarfile, within limits on their sizes."""

import gzip
import logging
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TaskID, TransferSpeedColumn

from ..errors import InputError

TIMEOUT = 60  # seconds of silence
CHUNK = 2**16  # bytes
MOST_BYTES = 20 * 10**9
MOST_UNPACKED_BYTES = 50 * 10**9
MOST_MEMBERS = 100_000


@dataclass
class _Bar:
    """What pooch reports its progress to. It ends a download that passes the limit."""

    url: str
    limit: int
    progress: Progress
    task: TaskID
    total: int = 0  # as the server states it, or 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        if max(self.total, self.received) > self.limit:
            raise InputError(f"{self.url} is larger than the limit of {self.limit / 1e6:,.0f} MB")
        self.progress.update(self.task, total=self.total or None, completed=self.received)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        self.progress.stop()


def download(url: str, path: Path, limit: int, show: bool = False) -> None:
    """Whole or not at all. `limit` is in bytes."""
    pooch.get_logger().setLevel(logging.WARNING)  # it would advise on checksums, and NNPDF has none
    columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not show) as progress:
        bar = _Bar(url, limit, progress, progress.add_task(path.name))
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=CHUNK, timeout=TIMEOUT)
        try:
            pooch.retrieve(url, None, fname=path.name, path=path.parent, downloader=downloader)
        except requests.HTTPError as error:
            status = str(error).partition(" for url")[0]  # such as 404 Client Error: Not Found
            raise InputError(f"{url} is not available: the server answers {status}") from error
        except requests.RequestException as error:
            raise InputError(f"the download of {url} failed: {error}") from error


def unpack(path: Path, folder: Path) -> None:
    """An InputError's message is what to say of the archive, after its name."""
    count = total = 0

    def within_limits(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo:
        nonlocal count, total
        count += 1
        total += member.size
        if count > MOST_MEMBERS:
            raise InputError(f"holds more than {MOST_MEMBERS:,} files")
        if total > MOST_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB")
        return tarfile.data_filter(member, destination)

    try:
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter=within_limits)
            # The server publishes no checksum. gzip has one, which it checks at the stream's end.
            while archive.fileobj and archive.fileobj.read(2**20):
                pass
    except tarfile.FilterError as error:
        raise InputError(f"holds more than plain files in its own folder: {error}") from error
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"is damaged, or no archive ({reason})") from error
