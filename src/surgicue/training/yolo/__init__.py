"""YOLOv8: training it through Ultralytics, and taking its ONNX files into a model."""
