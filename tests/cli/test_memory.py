import os
import platform

import pytest


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_allocator_settings_apply_unless_the_user_set_them(run_command, monkeypatch):
    monkeypatch.delenv("MALLOC_MMAP_THRESHOLD_", raising=False)
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "1000")
    run_command("data")
    assert os.environ["MALLOC_MMAP_THRESHOLD_"] == "33554432"
    assert os.environ["MALLOC_TRIM_THRESHOLD_"] == "1000"
