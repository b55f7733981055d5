"""Fetches a program, or one of its files, over HTTP(S). It needs no PySpark.

python -c "from ferro_spark.download import main; main()" URL FOLDER
"""

import base64
import http.client
import os
import shutil
import sys
import urllib.parse
import urllib.request
from pathlib import Path

SCHEMES = ("http", "https")


def without_secrets(url: str) -> str:
    """A query may hold a signature, and the host a password."""
    parts = urllib.parse.urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def name_of(url: str) -> str:
    return os.path.basename(urllib.parse.unquote(urllib.parse.urlsplit(url).path))


def download(url: str, copy: Path) -> None:
    parts = urllib.parse.urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    address = urllib.parse.quote(parts._replace(netloc=host).geturl(), safe="%/:=&?~+!$,;'@()*[]")
    request = urllib.request.Request(address)
    if user:
        secret = base64.b64encode(urllib.parse.unquote_to_bytes(user)).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    try:
        timeout = float(os.environ.get("FERRO_FETCH_TIMEOUT", 0)) or None
        with urllib.request.urlopen(request, timeout=timeout) as response, copy.open("wb") as file:
            shutil.copyfileobj(response, file)
            if response.length:
                raise OSError(f"the server stopped {response.length} bytes short")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise OSError(f"cannot download {without_secrets(url)}: {error}") from None


def main() -> None:
    url, folder = sys.argv[1:]
    try:
        download(url, Path(folder, name_of(url) or "program"))
    except OSError as error:
        sys.exit(str(error))
