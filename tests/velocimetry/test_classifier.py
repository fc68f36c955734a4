import onnxruntime

from bankside import runtime
from bankside.velocimetry.classifier import WEIGHTS, Classifier


def test_new_weights_never_run_on_the_engine_cached_for_the_old(tmp_path, monkeypatch):
    asked = []

    def on_cpu(model, options, providers):
        asked.append(dict(providers)[runtime.TENSORRT])
        return onnxruntime.InferenceSession(WEIGHTS, options, providers=[runtime.CPU])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [runtime.TENSORRT, runtime.CPU])
    monkeypatch.setattr(runtime, "Session", on_cpu)
    (tmp_path / "angles.onnx").write_bytes(b"retrained")

    for weights in (WEIGHTS, WEIGHTS, tmp_path / "angles.onnx"):
        Classifier(tmp_path, weights)

    first, again, retrained = asked
    assert first == again != retrained
    assert first["trt_engine_cache_path"] == str(tmp_path)
