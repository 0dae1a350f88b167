"""A fitted classifier as a folder of safetensors and JSON. `docs/own_data.md` has the format."""
