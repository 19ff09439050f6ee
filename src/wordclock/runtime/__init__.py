"""Model files, and running them on ONNX Runtime."""
