"""Unpacks the archives that a program adds."""

import os
import shutil
import tarfile
from pathlib import Path


def unpack(archive: Path, folder: Path) -> None:
    """By its contents, since a URL may give it any name."""
    if not tarfile.is_tarfile(archive):
        return shutil.unpack_archive(archive, folder, "zip")
    with tarfile.open(archive) as tar:
        # Not through extractall's filter, which Debian 12's Python lacks.
        for member in tar:
            places = [folder / member.name]
            if member.issym() or member.islnk():
                places.append((places[0].parent if member.issym() else folder) / member.linkname)
            if member.isdev() or not all(place.resolve().is_relative_to(folder.resolve()) for place in places):
                raise tarfile.TarError(f"{member.name} is a device, or leads out of the archive")
            member.mode = member.mode & 0o755 | (0o700 if member.isdir() else 0o600)
            member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
            tar.extraction_filter = lambda checked, _: checked
            tar.extract(member, folder)
