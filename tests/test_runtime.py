import sys

import pytest

from esdocimg.errors import EsdocimgError
from esdocimg.runtime import runtime


@pytest.mark.parametrize(("platform", "cure"), [("win32", "Visual C++ Redistributable"), ("linux", "pip install")])
def test_a_runtime_that_does_not_load_is_named_with_its_cure(tmp_path, monkeypatch, platform, cure):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with monkeypatch.context() as patch, pytest.raises(EsdocimgError, match="DLL load failed") as raised:
        patch.setattr(sys, "platform", platform)
        runtime()
    assert cure in str(raised.value)
