"""What reaches the disk of a login, and in which order."""

import re

from harness import BINARY
from test_login import BROWSER, guarded  # noqa: F401


def test_a_login_is_on_the_disk_before_it_replaces_the_old_one(box, guarded):  # noqa: F811
    guarded()
    # LeakSanitizer does not work under a tracer.
    env = {**BROWSER, "ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
    done = box.run("-fqy", "-e", "trace=fsync,/^rename", "-o", "trace", BINARY, "login", "s",
                   binary="strace", env=env)
    assert done.returncode == 0, done.stderr
    trace = (box.folder / "trace").read_text()
    steps = re.findall(r"(fsync|rename).*?(\.tmp|/logins>)", trace)
    assert steps == [("fsync", ".tmp"), ("rename", ".tmp"), ("fsync", "/logins>")]
