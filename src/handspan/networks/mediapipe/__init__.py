"""MediaPipe's face, body and hand models, run without MediaPipe itself."""
