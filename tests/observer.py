"""Watching what a command sends, and what it leaves behind."""

import re
import shutil

from command_line import finished, fresh_environment


def can_trace():
    return bool(shutil.which("strace")) and not finished(["strace", "-f", "true"]).returncode


def observed(command, folder):
    """Runs a command in an empty home. Returns its uses of an internet socket, and the files that it left.

    Without strace the former is None.
    """
    home, log = folder / "home", folder / "calls.log"
    home.mkdir()
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o", str(log)]
    result = finished([*strace * can_trace(), *command], env=fresh_environment(home), cwd=home)
    assert result.returncode == 0, result.stderr
    calls = re.findall(r".*AF_INET.*", log.read_text(encoding="utf-8")) if log.exists() else None
    return calls, sorted(str(each.relative_to(home)) for each in home.rglob("*") if each.is_file())
