"""The ONNX models and their use."""
