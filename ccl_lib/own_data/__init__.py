"""A user's own files: reading labelled texts, and writing predictions. See `docs/own_data.md`."""

from ccl_lib.own_data.labelled import Labelled, read_labelled
from ccl_lib.own_data.predictions import predict_file

__all__ = ["Labelled", "predict_file", "read_labelled"]
